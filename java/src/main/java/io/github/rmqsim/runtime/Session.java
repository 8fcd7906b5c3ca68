package io.github.rmqsim.runtime;

import io.github.rmqsim.rewrite.ClassFile;
import io.github.rmqsim.rewrite.InstanceLoader;
import io.github.rmqsim.rewrite.Layout;
import io.github.rmqsim.rewrite.LibraryLoader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** One test: does what the simulator's frames say, until one has the verdict. */
final class Session {
  private static final Command[] COMMANDS = Command.values();
  private static final Reply.Status[] STATUSES = Reply.Status.values();
  private static final Listener.Answer DONE = new Listener.Answer(Outcome.NONE);

  /** The dry run, and the first with a broker: libraries are searched for state after these. */
  private static final int INSPECTED_RUNS = 2;

  final Blueprint blueprint;
  final Link link;
  final Sources sources;
  final Scheduler scheduler = new Scheduler(this);
  final CompletableFuture<Verdict> verdict = new CompletableFuture<>();
  final Map<Object, Object> shared = new HashMap<>();
  final Map<Integer, Call> calls = new HashMap<>();

  /** What has been handed to the remote service in this run. */
  final List<Action> procedures = new ArrayList<>();

  int callIds;

  /** When the run began, in nanoseconds since 1970. */
  long date;

  /** Whether each call says which line made it. */
  boolean locates;

  private final Snapshot world = new Snapshot(object -> false);
  private final List<Deployment> deployments = new ArrayList<>();
  private final Deployment outside;
  private final Map<Integer, SimProcess> processes = new LinkedHashMap<>();
  private final Set<List<Boolean>> uses = new HashSet<>();
  private final Set<String> noted = new HashSet<>();
  private final Set<String> keys = new LinkedHashSet<>();
  private SimProcess remote;
  private int runs;

  Session(Blueprint blueprint, Class<?> test, LibraryLoader libraries, Link link) {
    this.blueprint = blueprint;
    this.link = link;
    sources = new Sources(link);
    blueprint.captured.forEach(world::add);
    List<Class<?>> applications =
        blueprint.services.stream()
            .<Class<?>>map(Blueprint.Service::application)
            .filter(Objects::nonNull)
            .toList();
    Layout layout = Layout.of(test, applications, blueprint.isolated);
    for (Blueprint.Service s : blueprint.services) {
      String root = ClassFile.of(s.application() == null ? test : s.application()).root();
      deployments.add(
          new Deployment(
              s.name(), s.program(), () -> new InstanceLoader(libraries, layout, root), world));
    }
    outside =
        new Deployment(
            "the remote service",
            () -> null,
            () -> new InstanceLoader(libraries, layout, layout.testRoot()),
            world);
  }

  void start() {
    for (Blueprint.Declaration d : blueprint.declarations) {
      Position where = positionOf(d.where()); // which may send a frame of its own
      link.report(Report.DECLARE).text(d.what()).position(where).texts(d.words());
    }
    scheduler.start(new SimProcess(this, outside, 0, 0));
  }

  private Position positionOf(Blueprint.Site site) {
    return sources.at(ClassFile.of(site.type()), site.type().getName(), site.file(), site.line());
  }

  boolean isOver() {
    return verdict.isDone();
  }

  /** Gives the simulator a turn, and does what it says. No code of the application is running. */
  void exchange() {
    try {
      for (Fields f = link.exchange(scheduler.anyReady()); !f.isEmpty(); ) {
        obey(COMMANDS[f.index()], f);
      }
    } catch (RuntimeException | Error e) {
      verdict.completeExceptionally(e);
    }
  }

  private void obey(Command command, Fields f) {
    switch (command) {
      case BEGIN_RUN -> beginRun(f);
      case END_RUN -> endRun();
      case KILL -> processes.get(f.index()).kill();
      case SKEW_CLOCK -> processes.get(f.index()).skew = f.number();
      case BOOT -> boot(f.index(), f.index(), deployments.get(f.index()), f.number());
      case REQUEST -> request(processes.get(f.index()), f.index(), f.text(), f.text());
      case CHECK, CONSUME -> deliver(processes.get(f.index()), f.index(), f.index(), f.bytes());
      case RUN_REMOTE -> serveCall(processes.get(f.index()), f.index(), procedures.get(f.index()));
      case REPLY -> reply(calls.get(f.index()), f.flag(), STATUSES[f.index()], f.bytes());
      case ASK_TRUTH -> askTruth(blueprint.questions.get(f.index()), f.texts());
      case LOCATE -> locate(f.index());
      case VERDICT -> verdict.complete(Verdict.read(f));
    }
  }

  private void beginRun(Fields f) {
    date = TimeUnit.MILLISECONDS.toNanos(f.number());
    processes.clear();
    calls.clear();
    procedures.clear();
    uses.clear();
    world.restore();
    remote = new SimProcess(this, outside, 0, f.number());
    processes.put(0, remote);
    locates = f.flag();
    boolean afresh = f.flag();
    outside.beginRun(afresh);
    deployments.forEach(deployment -> deployment.beginRun(afresh));
  }

  private void endRun() {
    processes.values().forEach(SimProcess::kill);
    if (++runs <= INSPECTED_RUNS) {
      LibraryStatics.holding(keys).ifPresent(this::refuseStatics);
    }
  }

  private void refuseStatics(Class<?> library) {
    Simulator.dropLibraries();
    link.clear();
    link.report(Report.HANG)
        .position(positionOf(blueprint.declarations.get(0).where()))
        .text(
            "%s keeps orders in a static field, which all processes would share and no kill would reset: add isolate(\"%s\")"
                .formatted(library.getName(), library.getPackageName()));
  }

  private void boot(int id, int scope, Deployment deployment, long seed) {
    SimProcess process = new SimProcess(this, deployment, id, seed);
    processes.put(id, process);
    enter(
        process,
        scope,
        () -> {
          prepare(process);
          for (Action step : process.image.postponed) {
            step.run();
          }
        });
  }

  private void prepare(SimProcess process) throws Throwable {
    Image image = process.deployment.take();
    process.image = image;
    Thread.currentThread().setContextClassLoader(image.loader);
    try {
      image.prepare(() -> image.beans = process.deployment.program.build());
    } catch (Throwable thrown) {
      if (link.now != process.bootedAt) {
        throw thrown; // a fault may be to blame
      }
      String why = process.deployment.name + " fails to boot: " + Failures.full(thrown);
      throw Current.stop(Current.thread(), Report.REFUSE, thrownAt(thrown, process), why);
    }
  }

  /** The remote service gets its image when it is first needed. */
  private Action prepared(Action work) {
    return () -> {
      if (remote.image == null) {
        prepare(remote);
      }
      Thread.currentThread().setContextClassLoader(remote.loader());
      work.run();
    };
  }

  private void serveCall(SimProcess callee, int scope, Action procedure) {
    enter(callee, scope, callee == remote ? prepared(procedure) : procedure);
  }

  void noteKey(String key) {
    if (runs < INSPECTED_RUNS) {
      keys.add(key);
    }
  }

  private void request(SimProcess process, int scope, String handler, String key) {
    noteKey(key);
    Blueprint.Handler handles = blueprint.handlers.get(Integer.parseInt(handler));
    enter(process, scope, () -> handles.handle(process.image.beans, key));
  }

  private void deliver(SimProcess process, int scope, int listener, byte[] message) {
    scheduler.spawn(
        process,
        scope,
        () -> serve(Current.thread(), process.listeners.get(listener), new Fields(message)));
  }

  private void enter(SimProcess process, int scope, Action work) {
    Listener doesIt =
        unused -> {
          work.run();
          return DONE;
        };
    scheduler.spawn(process, scope, () -> serve(Current.thread(), doesIt, null));
  }

  /** Calls into the application, and tells how that ended. It throws nothing. */
  void serve(SimThread self, Listener listener, Fields message) {
    Listener.Answer answer = DONE;
    Throwable failure = null;
    int scope = self.scope;
    try {
      self.process.proceed();
      answer = listener.receive(message);
      failure = answer.failure();
    } catch (Throwable thrown) {
      failure = thrown;
    }
    refuseIfMistake(self, failure);
    if (self.process.dead) {
      return;
    }
    Position where = failure != null && locates ? thrownAt(failure, self.process) : self.last;
    String text = failure == null ? "" : Failures.brief(failure);
    link.report(Report.FINISH)
        .number(scope)
        .kind(answer.outcome())
        .number(answer.delayLevel())
        .number(answer.ackIndex())
        .number(TimeUnit.MILLISECONDS.toNanos(answer.suspendMillis()))
        .text(text)
        .position(where);
  }

  /** The application's own assert statements are off, so an assertion that fails is the test's. */
  void refuseIfMistake(SimThread self, Throwable thrown) {
    boolean unlinked =
        thrown instanceof LinkageError && !(thrown instanceof ExceptionInInitializerError);
    if (unlinked || thrown instanceof AssertionError) {
      String why =
          (unlinked ? "a class cannot be used: " : "an assertion failed inside a process: ")
              + Failures.full(thrown);
      Current.stop(self, Report.REFUSE, thrownAt(thrown, self.process), why);
    }
  }

  /** The application's line in the deepest cause that has one. */
  private Position thrownAt(Throwable thrown, SimProcess process) {
    Position where = Position.UNKNOWN;
    for (Throwable cause : Failures.chain(thrown)) {
      Position found = sources.in(cause.getStackTrace(), process.loader());
      where = found.line() > 0 ? found : where;
    }
    return where;
  }

  private static void reply(Call call, boolean immediate, Reply.Status status, byte[] fields) {
    if (call != null) { // an alarm may be cancelled as it rings
      call.answer(new Reply(status, new Fields(fields)), immediate);
    }
  }

  /** The thread that has read the question answers it, as one of the remote service's. */
  private void askTruth(Blueprint.Question question, List<String> key) {
    SimThread asker = new SimThread(remote, 0);
    remote.threadIds--; // how often the truth is asked must not show
    asker.thread = Thread.currentThread();
    asker.mustNotWait = true;
    ClassLoader own = asker.thread.getContextClassLoader();
    List<String> answer = new ArrayList<>();
    String failure = "";
    scheduler.enter(asker);
    try {
      prepared(() -> answer.addAll(question.answer(this::read, key))).run();
    } catch (Throwable thrown) {
      failure = Failures.full(thrown);
    }
    scheduler.leave();
    asker.thread.setContextClassLoader(own);
    link.report(Report.ANSWER).text(failure).texts(answer);
  }

  private List<List<String>> read(Report kind, Frames fields) {
    link.report(kind).append(fields);
    SimThread asker = Current.thread();
    scheduler.leave();
    Fields f = link.exchange(false);
    scheduler.enter(asker);
    List<List<String>> rows = new ArrayList<>();
    for (int n = f.index(); n > 0; n--) {
      List<String> row = new ArrayList<>();
      for (int cells = f.index(); cells > 0; cells--) {
        boolean isNull = f.flag();
        String text = f.text();
        row.add(isNull ? null : text);
      }
      rows.add(row);
    }
    return rows;
  }

  private void locate(int scope) {
    Position where =
        processes.values().stream()
            .flatMap(process -> process.threads.stream())
            .filter(thread -> thread.scope == scope && thread.thread != null)
            .map(this::positionOf)
            .findFirst()
            .orElse(Position.UNKNOWN);
    link.report(Report.ANSWER).position(where);
  }

  Position positionOf(SimThread thread) {
    InstanceLoader loader = thread.process.loader();
    return loader == null ? Position.UNKNOWN : sources.in(thread.thread.getStackTrace(), loader);
  }

  /** Adds a sentence to the verdict, unless it has one about that subject. */
  void note(String subject, String text) {
    if (noted.add(subject)) {
      link.report(Report.NOTE).text(text);
    }
  }

  boolean firstUse(boolean redis, boolean remoteCalls) {
    return uses.add(List.of(redis, remoteCalls));
  }
}
