package io.github.rmqsim.runtime;

import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The clocks of a process. */
public final class Clock {
  /** Code that reads the clock so often without waiting is spinning until it moves. */
  private static final int MOST_READS = 10_000;

  private static final long BUILD_TIME = TimeUnit.SECONDS.toNanos(1);

  private static final List<String> DATE_LIBRARIES =
      List.of("cn.hutool.core.date.", "org.apache.commons.lang", "org.joda.");

  /** These make a default for consumeTimestamp, which nothing here uses. */
  private static final String STREAM_PROPERTIES =
      "com.alibaba.cloud.stream.binder.rocketmq.properties.";

  private Clock() {}

  /** Nanoseconds since 1970, by the machine's clock, which may be skewed. */
  public static long epochNanos() {
    SimProcess process = tick().process;
    if (process.image != null && process.image.isMakingKeptState() && isForApplication()) {
      process.image.spoil("reads the clock");
    }
    return process.session.date + process.session.link.now + process.skew;
  }

  public static Instant instant() {
    return Instant.ofEpochSecond(0, epochNanos());
  }

  /**
   * It counts from the boot, so what a context has kept of it holds in every life. While one is
   * built no time passes, but each reading differs, as libraries make names of them.
   */
  public static long nanoTime() {
    SimProcess process = tick().process;
    long elapsed = process.session.link.now - process.bootedAt;
    return elapsed
        + (process.image != null && process.image.building ? ++process.readings : BUILD_TIME);
  }

  /** Frameworks read the clock for their own logs and statistics. */
  private static boolean isForApplication() {
    return Sources.caller()
        .filter(frame -> !frame.getClassName().startsWith(STREAM_PROPERTIES))
        .filter(
            frame ->
                Chance.isOfInstance(frame.getDeclaringClass())
                    || DATE_LIBRARIES.stream().anyMatch(frame.getClassName()::startsWith))
        .isPresent();
  }

  private static SimThread tick() {
    SimThread self = Current.thread();
    if (++self.clockReads > MOST_READS && !self.process.dead && !self.process.isBuilding()) {
      Threads.pause(TimeUnit.MILLISECONDS.toNanos(1));
    }
    return self;
  }
}
