package io.github.rmqsim.runtime;

import java.util.Objects;

/** What rewritten classes call, besides hooks. */
public final class Interception {
  private Interception() {}

  /** Comes before each method, handler and loop of the application. */
  public static void proceed() {
    if (Scheduler.alert && Current.isSimulated()) {
      Current.thread().process.proceed();
    }
  }

  public static void enter(Object monitor) {
    if (Current.isSimulated()) {
      SimThread self = Current.thread();
      self.process.monitors.enter(self, Objects.requireNonNull(monitor), 1);
    }
  }

  public static void exit(Object monitor) {
    if (Current.isSimulated()) {
      Current.thread().process.monitors.exit(monitor);
    }
  }

  public static void threadRuns() {
    Scheduler.threadRuns();
  }

  public static void initializingLibrary() {
    Chance.mayBeInitializing = true;
  }

  public static void initializedLibrary() {
    LibraryStatics.initialized(Sources.WALKER.getCallerClass());
  }

  public static void initializing(Class<?> type) {
    Chance.mayBeInitializing = true;
    if (Current.isSimulated()) {
      Current.thread().process.image.initializing(type);
    }
  }

  public static void initialized(Class<?> type) {
    if (Current.isSimulated()) {
      Current.thread().process.image.initialized(type);
    }
  }

  /** A listener's answer has the line of its return statement. */
  public static void returnsAt(Class<?> type, String file, int line) {
    SimThread self = Current.isSimulated() ? Current.thread() : null;
    if (self != null && self.process.session.locates) {
      self.last = self.process.session.sources.at(type, file, line);
    }
  }
}
