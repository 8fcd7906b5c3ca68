package io.github.rmqsim.jdk;

import io.github.rmqsim.rewrite.Before;
import io.github.rmqsim.rewrite.Redirects;
import io.github.rmqsim.rewrite.Replaces;
import io.github.rmqsim.runtime.Current;
import io.github.rmqsim.runtime.Threads;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.DelayQueue;
import java.util.concurrent.Delayed;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/**
 * The real pools run, and their tasks work for whoever submitted them. What the JDK would give to a
 * pool that the whole JVM shares gets a thread of its own process.
 */
public final class ExecutorHooks {
  private static final String FUTURE = "java.util.concurrent.CompletableFuture";
  private static final int APPLICATION_CORES = 4;

  private ExecutorHooks() {}

  /** Libraries see one core, and so start no helpers. */
  @Redirects
  public static int availableProcessors(Runtime self) {
    return Current.callerIsOwn() ? APPLICATION_CORES : 1;
  }

  @Before
  public static void execute(ThreadPoolExecutor self, Runnable task) {
    Threads.submitted(self, task);
  }

  @Before(overloads = true)
  public static void addWorker(ThreadPoolExecutor self) {
    Threads.uses(self);
  }

  @Before
  public static void delayedExecute(
      ScheduledThreadPoolExecutor self, RunnableScheduledFuture<?> task) {
    Threads.submitted(self, task);
    reExecutePeriodic(self, task);
  }

  @Before
  public static void reExecutePeriodic(
      ScheduledThreadPoolExecutor self, RunnableScheduledFuture<?> task) {
    Threads.expectWork(task.getDelay(TimeUnit.NANOSECONDS));
  }

  @Before
  public static void sched(Timer self, TimerTask task, long dueMillis, long period) {
    Threads.expectWork(
        TimeUnit.MILLISECONDS.toNanos(
            Math.max(dueMillis - ClockHooks.currentTimeMillis(), Math.abs(period))));
  }

  @Before(overloads = true)
  public static void offer(DelayQueue<?> self, Delayed element) {
    Threads.expectWork(element.getDelay(TimeUnit.NANOSECONDS));
  }

  @Before
  public static void setException(FutureTask<?> self, Throwable thrown) {
    Current.uncaught(thrown);
  }

  @Before(type = "java.util.concurrent.CompletableFuture", overloads = true)
  public static void encodeThrowable(Throwable thrown) {
    Current.uncaught(thrown);
  }

  @Redirects(in = "java.util.concurrent.ThreadPoolExecutor")
  public static void run(Runnable task) {
    Threads.runSubmitted(task);
  }

  @Replaces
  public static void execute(ForkJoinPool self, Runnable task) {
    Threads.spawn(task);
  }

  @Replaces
  public static Executor defaultExecutor(CompletableFuture<?> self) {
    return Threads::spawn;
  }

  @Replaces(type = FUTURE)
  public static CompletableFuture<?> supplyAsync(Supplier<?> supplier) {
    return CompletableFuture.supplyAsync(supplier, Threads::spawn);
  }

  @Replaces(type = FUTURE)
  public static CompletableFuture<?> runAsync(Runnable task) {
    return CompletableFuture.runAsync(task, Threads::spawn);
  }

  @Replaces
  public static CompletableFuture<?> orTimeout(
      CompletableFuture<?> self, long timeout, TimeUnit unit) {
    return unlessDone(
        self, () -> self.completeExceptionally(new TimeoutException()), timeout, unit);
  }

  @Replaces
  public static CompletableFuture<?> completeOnTimeout(
      CompletableFuture<Object> self, Object value, long timeout, TimeUnit unit) {
    return unlessDone(self, () -> self.complete(value), timeout, unit);
  }

  @Replaces(type = FUTURE)
  public static Executor delayedExecutor(long delay, TimeUnit unit) {
    return delayedExecutor(delay, unit, Threads::spawn);
  }

  @Replaces(type = FUTURE)
  public static Executor delayedExecutor(long delay, TimeUnit unit, Executor executor) {
    return task -> {
      var unused = delayer().schedule(() -> executor.execute(task), delay, unit);
    };
  }

  private static CompletableFuture<?> unlessDone(
      CompletableFuture<?> future, Runnable action, long delay, TimeUnit unit) {
    ScheduledFuture<?> timer = delayer().schedule(action, delay, unit);
    var unused = future.whenComplete((value, failure) -> timer.cancel(false));
    return future;
  }

  private static ScheduledThreadPoolExecutor delayer() {
    return Current.local(ExecutorHooks.class, () -> new ScheduledThreadPoolExecutor(1));
  }
}
