<!-- The transaction log goes to standard error, where the rig reads scans and dropped checks. -->
<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder><pattern>%msg%n</pattern></encoder>
  </appender>
  <logger name="RocketmqTransaction" level="INFO"/>
  <root level="ERROR"><appender-ref ref="stderr"/></root>
</configuration>
