package io.github.rmqsim.rewrite;

import java.util.List;

/** The classes that have hooks. */
final class Seams {
  static final String LIBRARY_PACKAGE = "io.github.rmqsim.seams.";

  static final List<String> LIBRARIES =
      List.of(
          "CommonsPoolSeam",
          "ConnectorJSeam",
          "DruidSeam",
          "DubboSeam",
          "FeignSeam",
          "HibernateSeam",
          "HikariSeam",
          "JedisSeam",
          "LettuceSeam",
          "LoggingSeam",
          "MyBatisSeam",
          "NetworkSeam",
          "RedissonSeam",
          "RocketMqConsumerSeam",
          "RocketMqProducerSeam",
          "RocketMqRefusals",
          "SnowflakeSeam",
          "SpringAnnotationSeam",
          "SpringCloudSeam",
          "SpringSeam",
          "StreamSeam");

  static final String JDK_PACKAGE = "io.github.rmqsim.jdk.";

  static final List<String> JDK =
      List.of("ClockHooks", "ExecutorHooks", "Guards", "RandomHooks", "ThreadHooks");

  private Seams() {}
}
