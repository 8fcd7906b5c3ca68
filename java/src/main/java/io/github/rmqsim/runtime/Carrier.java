package io.github.rmqsim.runtime;

import java.lang.reflect.Field;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** A real thread that runs one call into the application after another, each as if it were new. */
final class Carrier extends Thread {
  private static final List<Field> THREAD_LOCALS =
      List.of(
          Reflection.field(Thread.class, "threadLocals"),
          Reflection.field(Thread.class, "inheritableThreadLocals"));

  private final Scheduler scheduler;
  private volatile SimThread given;
  private volatile boolean dismissed;

  Carrier(Scheduler scheduler) {
    super(null, null, "rmqsim", 0, false); // hosts/jvm/affinity_linux.go finds it by this name
    this.scheduler = scheduler;
    setDaemon(true);
  }

  void give(SimThread work) {
    given = work;
    LockSupport.unpark(this);
  }

  void dismiss() {
    dismissed = true;
    LockSupport.unpark(this);
  }

  @Override
  public void run() {
    while (!dismissed) {
      SimThread work = given;
      if (work == null) {
        LockSupport.park(this);
        continue;
      }
      given = null;
      while (work != null) {
        setContextClassLoader(work.process.loader());
        scheduler.enter(work);
        work.body.run();
        THREAD_LOCALS.forEach(field -> Reflection.set(field, this, null));
        work = scheduler.end(work);
      }
    }
  }
}
