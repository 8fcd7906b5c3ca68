package io.github.rmqsim.runtime;

import io.github.rmqsim.rewrite.RewritingLoader;
import java.lang.reflect.Field;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.AbstractOwnableSynchronizer;
import java.util.function.BooleanSupplier;

/** What threads can do, on virtual time. */
public final class Threads {
  /** A timeout that is none. */
  public static final long FOREVER = Long.MAX_VALUE;

  private static final long LONGEST_WAIT = TimeUnit.DAYS.toNanos(365);
  private static final Field LOCK_OWNER =
      Reflection.field(AbstractOwnableSynchronizer.class, "exclusiveOwnerThread");

  private Threads() {}

  /** Blocks until done says so or the time is up. Whoever makes it true must wake the thread. */
  static void await(SimThread self, long nanos, BooleanSupplier done) {
    if (nanos <= 0 || done.getAsBoolean()) {
      return;
    }
    Scheduler scheduler = self.process.session.scheduler;
    scheduler.admit(self);
    Call alarm = nanos < LONGEST_WAIT ? Call.alarm(self, nanos) : null;
    while (!done.getAsBoolean() && (alarm == null || !alarm.isAnswered())) {
      scheduler.block(self, false);
    }
    if (alarm != null) {
      alarm.cancel();
    }
  }

  static void throwIfInterrupted(SimThread self) throws InterruptedException {
    if (self.interrupted) {
      self.interrupted = false;
      throw new InterruptedException();
    }
  }

  public static void sleep(long nanos) throws InterruptedException {
    if (nanos < 0) {
      throw new IllegalArgumentException("timeout value is negative");
    }
    SimThread self = Current.thread();
    expectWork(nanos);
    await(self, Math.max(nanos, 1000), () -> self.interrupted);
    throwIfInterrupted(self);
  }

  /** Keeps the run from ending before the work that is due after so long. */
  public static void expectWork(long nanos) {
    SimThread self = Current.thread();
    if (!self.mustNotWait) {
      self.process.session.link.report(Report.EXPECT_WORK).number(self.scope).number(nanos);
    }
  }

  /** A sleep that no interrupt ends. */
  public static void pause(long nanos) {
    await(Current.thread(), nanos, () -> false);
  }

  public static void park(Object blocker, long nanos) {
    SimThread self = Current.thread();
    if (!isHeldOutside(blocker)) {
      await(self, nanos, () -> self.permit || self.interrupted);
      self.permit = false;
    }
  }

  /**
   * The JDK's own threads share a few locks with ours. They soon let go, and a park may return
   * early.
   */
  private static boolean isHeldOutside(Object blocker) {
    return blocker instanceof AbstractOwnableSynchronizer
        && Reflection.get(LOCK_OWNER, blocker) instanceof Thread owner
        && !(owner instanceof Carrier)
        && !(owner.getContextClassLoader() instanceof RewritingLoader)
        && !isSimulated(owner)
        && owner.isAlive();
  }

  public static boolean isSimulated(Thread thread) {
    return of(thread) != null;
  }

  private static SimThread of(Thread thread) {
    SimThread self = Current.thread();
    return thread == self.thread ? self : scheduler().of(thread);
  }

  private static Scheduler scheduler() {
    return Current.thread().process.session.scheduler;
  }

  public static void unpark(Thread thread) {
    of(thread).permit = true;
    scheduler().wake(of(thread));
  }

  public static void interrupt(Thread thread) {
    of(thread).interrupted = true;
    scheduler().wake(of(thread));
  }

  public static boolean isInterrupted(Thread thread) {
    return of(thread).interrupted;
  }

  public static boolean takeInterrupt() {
    SimThread self = Current.thread();
    boolean interrupted = self.interrupted;
    self.interrupted = false;
    return interrupted;
  }

  /** Threads are numbered within their process. */
  public static long idOf(Thread thread) {
    return isSimulated(thread) ? of(thread).id : 0;
  }

  /** Called just before a thread is started. The JDK's own helpers run for real. */
  public static void starting(Thread thread) {
    SimThread self = Current.thread();
    if (thread instanceof ForkJoinWorkerThread) {
      throw Current.refuse("a ForkJoinPool cannot be controlled: use a ThreadPoolExecutor");
    }
    Class<?> runs = Reflection.method(thread.getClass(), "run", 0).getDeclaringClass();
    boolean ofJdk = runs.getModule().isNamed();
    if (thread.getState() != Thread.State.NEW
        || (ofJdk && runs != Thread.class && !runs.getName().equals("java.util.TimerThread"))) {
      return;
    }
    if (!ofJdk && !RewritingLoader.gatesRun(runs)) {
      throw Current.refuse("a thread of the class " + runs.getName() + " cannot be controlled");
    }
    scheduler().admit(self);
    self.process.noteThread();
    thread.setDaemon(true);
    scheduler().adopt(thread, self);
  }

  public static void ending() {
    SimThread self = Current.thread();
    scheduler().end(self);
  }

  public static void join(Thread thread, long nanos) throws InterruptedException {
    SimThread self = Current.thread();
    SimThread other = of(thread);
    if (other != null) {
      self.process.monitors.awaitEnd(self, other, nanos);
    }
  }

  /** A thread that has passed its last turn on may live a moment longer. */
  public static boolean isAlive(Thread thread) {
    return isSimulated(thread)
        || (thread.isAlive() && !(thread.getContextClassLoader() instanceof RewritingLoader));
  }

  /** Runs work on a new thread of this process, on behalf of the same request or message. */
  public static void spawn(Runnable work) {
    SimThread self = Current.thread();
    scheduler().admit(self);
    self.process.noteThread();
    scheduler()
        .spawn(
            self.process,
            self.scope,
            () -> {
              try {
                self.process.proceed();
                work.run();
              } catch (Throwable uncaught) {
                Current.uncaught(uncaught);
              }
            });
  }

  /** Remembers for whom a pool's task works. */
  public static void submitted(ThreadPoolExecutor pool, Runnable task) {
    uses(pool);
    SimThread self = Current.thread();
    self.process.scopesOfTasks.put(task, self.scope);
  }

  /** Work that went to another process's threads, or waited in its queue, would outlive a kill. */
  public static void uses(ThreadPoolExecutor pool) {
    if (Current.thread().process.pools.add(pool)
        && pool.getLargestPoolSize() > 0
        && (pool.getPoolSize() > 0 || !pool.getQueue().isEmpty())) {
      throw Current.refuse(
          "this uses a pool that has threads or tasks of another process: if a library keeps it in a"
              + " static field, name that package in Simulation.isolate, and otherwise make it a bean");
    }
  }

  /** Runs a pool's task on behalf of whoever submitted it. */
  public static void runSubmitted(Runnable task) {
    SimThread self = Current.thread();
    self.scope = self.process.scopesOfTasks.getOrDefault(task, self.scope);
    self.last = Position.UNKNOWN;
    task.run();
  }

  public static void await(Object monitor, long nanos) throws InterruptedException {
    SimThread self = Current.thread();
    self.process.monitors.await(self, monitor, nanos);
  }

  public static void signal(Object monitor, boolean all) {
    SimThread self = Current.thread();
    self.process.monitors.signal(self, monitor, all);
  }
}
