package io.github.rmqsim.runtime;

import io.github.rmqsim.rewrite.InstanceLoader;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** The process that the calling thread belongs to, for hooks. */
public final class Current {
  private Current() {}

  /** Whether the calling thread is a simulation's. All else here needs that. */
  public static boolean isSimulated() {
    if (Thread.currentThread() == Scheduler.inside) {
      return true;
    }
    Scheduler.stopIfAbandoned();
    return false;
  }

  /** Whether code of a simulation runs on a thread that is none of its own, as a finalizer does. */
  public static boolean hasEscaped() {
    return !isSimulated() && Sources.caller().isPresent();
  }

  static SimThread thread() {
    if (!isSimulated()) {
      throw new IllegalStateException("this thread is not one of the simulation's");
    }
    return Scheduler.running;
  }

  private static SimProcess process() {
    return thread().process;
  }

  public static String service() {
    return process().deployment.name;
  }

  /** Tells the processes of a service apart: the first of each run is 0. */
  public static int boot() {
    Image image = process().image;
    if (image.isMakingKeptState()) {
      image.onlyForBoot = image.boot;
    }
    return image.boot;
  }

  /** The loader of the application's classes. */
  public static InstanceLoader loader() {
    return process().loader();
  }

  /** Whether the class is one that each instance has for itself, or is generated from one. */
  public static boolean isOwn(Class<?> type) {
    return InstanceLoader.fileOf(type) != null
        || (type.getSuperclass() != null && isOwn(type.getSuperclass()));
  }

  /** Whether the code that has called the JDK is the application's, and no library's. */
  public static boolean callerIsOwn() {
    return Sources.caller()
        .filter(frame -> Chance.isOfInstance(frame.getDeclaringClass()))
        .isPresent();
  }

  /** A function of the test, as this process's classes have it. */
  public static <T> T own(T function) {
    return process().image.own(function);
  }

  /** The same class in this process. */
  public static Class<?> ownClass(Class<?> type) {
    return process().image.ownClass(type);
  }

  /** Ends the test with a mistake at the caller's line. Throw the result: nothing can catch it. */
  public static Error refuse(String why) {
    SimThread self = thread();
    if (self.mustNotWait) {
      throw new IllegalStateException(why);
    }
    String library =
        Sources.caller()
            .filter(frame -> !isOwn(frame.getDeclaringClass()))
            .map(frame -> "\nin " + frame.getClassName() + "." + frame.getMethodName())
            .orElse("");
    if (Simulator.showsLogs()) {
      new Throwable(why).printStackTrace(System.out);
    }
    return stop(self, Report.REFUSE, self.process.session.sources.here(), why + library);
  }

  /** Ends the process, which its supervisor then starts again. Throw the result. */
  public static Error exit(String why) {
    return stop(thread(), Report.EXIT, null, why);
  }

  static Error stop(SimThread self, Report kind, Position where, String why) {
    if (!self.process.dead) {
      Frames frame = self.process.session.link.report(kind).number(self.scope);
      (where == null ? frame : frame.position(where)).text(why);
      self.process.kill();
      if (Chance.isInitializingLibrary()) { // that class will never load again
        Simulator.dropLibraries();
      }
      Scheduler.alert = true;
    }
    return new Killed();
  }

  /** Hears of what the application has not caught. Some errors are no failures of its own. */
  public static void uncaught(Throwable thrown) {
    SimThread self = thread();
    self.process.session.refuseIfMistake(self, thrown);
  }

  /** Throws if the process is dead. */
  public static void proceed() {
    process().proceed();
  }

  public static boolean isDead() {
    return process().dead;
  }

  /** Sends a frame that gets no reply. */
  public static void tell(Report kind, Frames fields) {
    process().session.link.report(kind).append(fields);
  }

  /** The same for a frame that begins with the thread's scope. It throws if the process is dead. */
  public static void tellInScope(Report kind, Frames fields) {
    SimThread self = thread();
    self.process.session.scheduler.admit(self);
    tell(kind, new Frames().number(self.scope).append(fields));
  }

  /** The order that the test says a message belongs to, or empty. */
  public static String keyOf(String topic, byte[] body, Map<String, String> properties) {
    Session session = process().session;
    String key = session.blueprint.keyOf.of(topic, body, properties);
    session.noteKey(key.isEmpty() ? properties.getOrDefault("KEYS", "") : key);
    return key;
  }

  /** Has a frame sent, whichever thread's turn it is, if the process dies while it is wanted. */
  public static void onDeath(Report kind, Supplier<List<Frames>> frames) {
    Link link = process().session.link;
    process().onDeath.add(() -> frames.get().forEach(fields -> link.report(kind).append(fields)));
  }

  /** Says that the process may reach Redis or a remote service, so that faults are aimed there. */
  public static void uses(boolean redis, boolean calls) {
    SimThread self = thread();
    Session session = self.process.session;
    if (session.firstUse(redis, calls)) {
      Position where = session.sources.here();
      session.link.report(Report.USE).number(self.scope).position(where).flag(redis).flag(calls);
    }
  }

  /** Whether the context is being built, which happens once for many lives. */
  public static boolean isBuilding() {
    return process().isBuilding();
  }

  /** Whether what is made now outlives this life: a context, or the statics of a class. */
  public static boolean isMakingKeptState() {
    return process().image.isMakingKeptState();
  }

  /** Runs a step now, or if the context is being built, at the start of each life. */
  public static void postpone(Action step) {
    if (isBuilding()) {
      process().image.postponed.add(step);
    } else {
      if (isMakingKeptState()) {
        spoil("starts a client");
      }
      run(step);
    }
  }

  /** Runs now what has been postponed, since the application needs it while it is being built. */
  public static void catchUp() {
    Image image = process().image;
    if (image.building && !image.postponed.isEmpty()) {
      image.spoil("sends a message");
      while (!image.postponed.isEmpty()) {
        run(image.postponed.remove(0));
      }
    }
  }

  private static void run(Action step) {
    try {
      step.run();
    } catch (Throwable thrown) {
      throw Reflection.<RuntimeException>rethrow(thrown);
    }
  }

  /** Has each boot put back the state of an object or, if it is opaque, of what it was given. */
  public static void keep(Object root, boolean evenIfOpaque) {
    if (evenIfOpaque || !Snapshot.stopsAt(root)) {
      process().image.keep(root);
    } else {
      Snapshot.stateGivenTo(root).forEach(process().image::keep);
    }
  }

  /** Says that the context cannot serve another process, since its initialisation does that. */
  public static void spoil(String deed) {
    process().image.spoil(deed);
  }

  /** Something that lasts as long as this life of the process. */
  @SuppressWarnings("unchecked") // each key has one maker
  public static <T> T local(Object key, Supplier<T> make) {
    SimProcess process = process();
    Object value = process.locals.get(key);
    if (value == null) {
      value = make.get();
      process.locals.put(key, value);
    }
    return (T) value;
  }

  /** Something that lasts as long as the test. It must not show in a run. */
  @SuppressWarnings("unchecked") // each key has one maker
  public static <T> T shared(Object key, Supplier<T> make) {
    return (T) process().session.shared.computeIfAbsent(key, unused -> make.get());
  }

  /** A number that nothing else in the test has. It must not show in a run. */
  public static int newId() {
    return ++process().session.callIds;
  }

  /** Returns the number by which the simulator knows the listener. */
  public static int listen(Listener listener) {
    process().listeners.add(listener);
    return process().listeners.size() - 1;
  }

  /** Runs a listener on this thread, as a call into the application of its own. */
  public static void inScope(int scope, Listener listener) {
    SimThread self = thread();
    int outer = self.scope;
    self.scope = scope;
    self.process.session.serve(self, listener, null);
    self.process.proceed();
    self.scope = outer;
  }
}
