package io.github.rmqsim.runtime;

import io.github.rmqsim.rewrite.InstanceLoader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.Executor;

/** One life of an instance of a service, or that of the remote service in one run. */
final class SimProcess {
  final Session session;
  final Deployment deployment;
  final int id;
  final long bootedAt;
  final SplittableRandom random;

  /** For draws that only some runs make, and that nothing depends on. */
  final SplittableRandom unobserved;

  final Set<SimThread> threads = new LinkedHashSet<>();
  final Monitors monitors;
  final IdentityHashMap<Runnable, Integer> scopesOfTasks = new IdentityHashMap<>();
  final Set<Executor> pools = new HashSet<>();
  final List<Listener> listeners = new ArrayList<>();
  final Map<Object, Object> locals = new HashMap<>();
  final List<Runnable> onDeath = new ArrayList<>();

  /** Null until its first thread runs. */
  Image image;

  long skew;
  long threadIds = 20;
  long readings;
  boolean dead;

  SimProcess(Session session, Deployment deployment, int id, long seed) {
    this.session = session;
    this.deployment = deployment;
    this.id = id;
    bootedAt = session.link.now;
    random = new SplittableRandom(seed);
    unobserved = new SplittableRandom(~seed);
    monitors = new Monitors(session.scheduler);
  }

  InstanceLoader loader() {
    return image == null ? null : image.loader;
  }

  boolean isBuilding() {
    return image != null && image.building;
  }

  void proceed() {
    if (dead) {
      throw new Killed();
    }
  }

  /** Its threads unwind before any that is started later runs, and then its image is free. */
  void kill() {
    if (dead) {
      return;
    }
    dead = true;
    threads.forEach(session.scheduler::wake);
    onDeath.forEach(Runnable::run);
    if (image != null) {
      deployment.takeBack(image);
    }
  }

  /** A thread has waited for the simulator. */
  void noteWait(SimThread waiter) {
    if (image.isMakingKeptState()) {
      image.spoil("waits or makes a call", session, waiter.last);
    }
  }

  void noteThread() {
    if (image.isMakingKeptState()) {
      image.spoil("starts a thread");
    }
  }
}
