package io.github.rmqsim.runtime;

import io.github.rmqsim.rewrite.InstanceLoader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.Function;

/**
 * The memory of one process: its classes and its context, which later processes use again. It is
 * built once, up to where the application would begin to act. Each boot then puts that state back
 * and runs the steps that were postponed.
 *
 * <p>That is a real boot only if building depends on nothing. If it draws random numbers, the image
 * serves only the same boot of each run, such as the third. If it reads the clock, waits or starts
 * a thread, it is spoiled, and serves no other process.
 */
final class Image {
  static final int ANY_BOOT = -1;

  final InstanceLoader loader;
  final List<Action> postponed = new ArrayList<>();

  /** Finds what a workload calls. */
  Function<Class<?>, Object> beans;

  boolean building;
  boolean built;
  int onlyForBoot = ANY_BOOT;

  /** Which boot of its service in this run it is serving. */
  int boot;

  private final String service;
  private final Snapshot snapshot;
  private final List<Class<?>> classes = new ArrayList<>();
  private final List<Object> roots = new ArrayList<>();
  private final IdentityHashMap<Object, Object> lambdas = new IdentityHashMap<>();
  private final Map<Class<?>, Class<?>> types = new HashMap<>();
  private final Map<String, SplittableRandom> streams = new HashMap<>();
  private int initializers;
  private boolean spoiled;

  Image(String service, InstanceLoader loader, Snapshot world) {
    this.service = service;
    this.loader = loader;
    snapshot = new Snapshot(world::has);
  }

  boolean isReusable() {
    return built && !spoiled && initializers == 0;
  }

  boolean isMakingKeptState() {
    return building || initializers > 0;
  }

  /** Builds it, or puts it back as it was built. */
  void prepare(Action build) throws Throwable {
    if (built) {
      snapshot.restore();
      return;
    }
    building = true;
    build.run();
    building = false;
    classes.forEach(snapshot::addStatics);
    roots.forEach(snapshot::add);
    built = true;
    checkSnapshot();
  }

  private void checkSnapshot() {
    if (snapshot.lacks != null) {
      spoil("makes what cannot be put back: " + snapshot.lacks);
    }
  }

  void keep(Object root) {
    if (built) {
      snapshot.add(root);
      checkSnapshot();
    } else {
      roots.add(root);
    }
  }

  void initializing(Class<?> type) {
    if (type.getClassLoader() == loader) {
      initializers++;
    }
  }

  /** A class that is first used in the middle of a run starts each later life as it is now. */
  void initialized(Class<?> type) {
    if (type.getClassLoader() != loader) {
      return;
    }
    initializers--;
    if (built) {
      snapshot.addStatics(type);
      checkSnapshot();
    } else {
      classes.add(type);
    }
  }

  SplittableRandom keptStream(String purpose) {
    onlyForBoot = boot;
    return streams.computeIfAbsent(
        purpose, unused -> new SplittableRandom(Objects.hash(service, boot, purpose)));
  }

  /** Called by the thread that does it. */
  void spoil(String deed) {
    if (!spoiled) {
      SimThread self = Current.thread();
      spoil(deed, self.process.session, self.process.session.sources.here());
    }
  }

  void spoil(String deed, Session session, Position where) {
    if (!spoiled) {
      if (Simulator.showsLogs()) {
        new Throwable(service + " " + deed).printStackTrace(System.out);
      }
      String line = where.line() > 0 ? " at " + where.file() + ":" + where.line() : "";
      session.note(
          service,
          "%s is built anew at each boot, which is slow, since its initialisation %s%s"
              .formatted(service, deed, line));
    }
    spoiled = true;
  }

  Class<?> ownClass(Class<?> type) {
    return types.computeIfAbsent(type, unused -> Transfer.type(type, loader));
  }

  /** A function of the test, as this image's classes have it. */
  @SuppressWarnings("unchecked") // the interface is ours, and so the same in every loader
  <T> T own(T function) {
    Object carried = lambdas.get(function);
    if (carried == null) {
      carried = Transfer.function(function, loader);
      lambdas.put(function, carried);
    }
    return (T) carried;
  }
}
