package io.github.rmqsim;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.rmqsim.runtime.Blueprint;
import io.github.rmqsim.runtime.Blueprint.Site;
import io.github.rmqsim.runtime.Current;
import io.github.rmqsim.runtime.Simulator;
import io.github.rmqsim.runtime.Transfer;
import io.github.rmqsim.runtime.Verdict;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * The services under test, their workload and their ground truth.
 *
 * <p>Each process has its own copy of the application's classes, and of the test's. So a function
 * that is given here must be a lambda or a method reference, and may capture only objects of the
 * JDK, enums, objects whose fields are all final, and such functions. What it captures is the world
 * outside the services: all processes share it, it outlives kills, and it is put back before each
 * run.
 */
public final class Simulation {
  /** In place of a query, this turns off the checks that need it. */
  public static final String UNCHECKED = "";

  private static final String SAVED_FOLDER = "src/test/rmqsim";
  private static final String EITHER = "\0either";

  /** The main function of a service. It builds everything anew, starts the clients and returns. */
  @FunctionalInterface
  public interface Boot extends Serializable {
    void run(ServiceProcess process) throws Exception;
  }

  /** Serves one request. An exception fails it, which is no violation. */
  @FunctionalInterface
  public interface Handler<T> extends Serializable {
    void handle(T bean, String key) throws Exception;
  }

  /** A part of the ground truth that is about one key. */
  @FunctionalInterface
  public interface PerKey<T> extends Serializable {
    T of(Truth truth, String key) throws Exception;
  }

  /** A part of the ground truth that is about the whole state. */
  @FunctionalInterface
  public interface Overall<T> extends Serializable {
    T of(Truth truth) throws Exception;
  }

  /** Says which order a message belongs to, or returns null to leave that to its keys. */
  @FunctionalInterface
  public interface KeyOf extends Serializable {
    String of(String topic, String body, Map<String, String> properties) throws Exception;
  }

  private final String variant;
  private final Blueprint blueprint = new Blueprint();
  private final List<Runnable> workloads = new ArrayList<>();
  private boolean used;

  /** A test makes one of these. */
  public Simulation() {
    this("");
  }

  /** A test that makes several, as a parameterized one does, names each for its saved failures. */
  public Simulation(String variant) {
    this.variant = variant;
  }

  /** Gives the CREATE TABLE and INSERT statements that MySQL starts with: resources, or files. */
  public Simulation schema(String... paths) {
    return declare("schema", read(paths));
  }

  /** Adds a database that fails on its own, and connects those services to it. */
  public Simulation database(String name, String schemaPath, String... services) {
    Stream<String> first = Stream.of(name, read(schemaPath));
    return declare("database", Stream.concat(first, Arrays.stream(services)).toArray());
  }

  /** Adds a Spring Boot application that runs as that many processes. */
  public Service service(String name, int instances, Class<?> application) {
    Service service = new Service(this, application);
    blueprint.services.add(new Blueprint.Service(name, application, service::build));
    declare("service", name, instances);
    return service;
  }

  /**
   * Adds a service that needs no Spring. If its boot fails, it exits and starts again after 5 s.
   */
  public Simulation service(String name, int instances, Boot boot) {
    share(boot);
    blueprint.services.add(
        new Blueprint.Service(
            name,
            null,
            () -> {
              Current.postpone(() -> Current.own(boot).run(ServiceProcess.current()));
              return type -> ServiceProcess.current().find(type);
            }));
    return declare("service", name, instances);
  }

  /** Adds a stream of requests to a service. The handler is given its bean of that type. */
  public <T> Workload workload(String service, Class<T> type, Handler<? super T> handler) {
    share(handler);
    List<Object> words = new ArrayList<>(List.of(service, blueprint.handlers.size()));
    blueprint.handlers.add(
        (beans, key) -> {
          @SuppressWarnings("unchecked") // it is that process's T, as the handler is
          T bean = (T) beans.apply(Current.ownClass(type));
          Current.own(handler).handle(bean, key);
        });
    Workload workload = new Workload();
    Site site = Site.ofCaller();
    workloads.add(
        () -> {
          words.addAll(workload.words());
          declare(site, "workload", words);
        });
    return workload;
  }

  /**
   * Says whether a consumer group should get a message for a key: it should if the query, whose one
   * ? is the key, has a row. A group with several topics needs it for each, as "group/topic".
   */
  public Simulation owed(String group, String query) {
    return declare("owed", group, kindOf(query), query);
  }

  /** The same by a function, which returns null if either is fine. */
  public Simulation owed(String group, PerKey<Boolean> owed) {
    int function = ask(owed, due -> due == null ? List.of(EITHER) : due ? List.of("") : List.of());
    return declare("owed", group, "function", function);
  }

  /** For orders with several messages: the query lists the tags that the group should get. */
  public Simulation owedTags(String group, String query) {
    return declare("owedTags", group, kindOf(query), query);
  }

  /** The same by a function. */
  public Simulation owedTags(String group, PerKey<Collection<String>> tags) {
    return declare("owedTags", group, "function", ask(tags, List::copyOf));
  }

  /** Counts how often a group's message for a key has had an effect, which should be once. */
  public Simulation effect(String group, String name, String query) {
    return declare("effect", group, name, kindOf(query), query);
  }

  /** The same by a function. */
  public Simulation effect(String group, String name, PerKey<Integer> count) {
    return declare("effect", group, name, "function", ask(count, n -> List.of(n.toString())));
  }

  /** Lists further keys to judge for a group, such as order numbers that the code makes up. */
  public Simulation keys(String group, String query) {
    return declare("keys", group, kindOf(query), query);
  }

  /** The same by a function. */
  public Simulation keys(String group, Overall<Collection<String>> keys) {
    return declare("keys", group, "function", ask(keys, List::copyOf));
  }

  /** For messages whose keys are not the order's, by which the ground truth goes. */
  public Simulation keyOf(KeyOf key) {
    share(key);
    blueprint.keyOf =
        (topic, body, properties) -> {
          try {
            return Objects.requireNonNullElse(
                Current.own(key).of(topic, new String(body, UTF_8), properties), "");
          } catch (Exception e) {
            throw Current.refuse("the function of keyOf failed on this message: " + e);
          }
        };
    return this;
  }

  /** Says that a group is not meant to be owed or given any key under this workload. */
  public Simulation mayIdle(String group) {
    return declare("mayIdle", group);
  }

  /** Adds a check of the state that each run ends in: a row of the query is a violation. */
  public Simulation invariant(String name, String breaches) {
    return declare("invariant", name, "query", breaches);
  }

  /** The same by a function, which says whether it holds. */
  public Simulation invariant(String name, Overall<Boolean> holds) {
    return declare("invariant", name, "function", ask(holds, ok -> ok ? List.of() : List.of("")));
  }

  /** How many seeds to run, by default 1,000. */
  public Simulation seeds(int count) {
    return declare("seeds", count);
  }

  /** How many faults are tried together at every step, besides the seeds: by default 2, 0 to 3. */
  public Simulation depth(int faults) {
    return declare("depth", faults);
  }

  /** Changes the scenario as simrun's --set does, such as with "rocketmq=4.9". */
  public Simulation set(String... assignments) {
    return declare("set", (Object[]) assignments);
  }

  /** Reads a broker.conf as the broker does. {@link #set} wins over it. */
  public Simulation brokerConf(String path) {
    return declare("brokerConf", path);
  }

  /** Records a known bug: the test passes if these kinds are all found, and no other is. */
  public Simulation expect(String... kinds) {
    return declare("expect", (Object[]) kinds);
  }

  /** Runs every seed twice, and not only a sample, to see that runs repeat. */
  public Simulation twice() {
    return declare("twice");
  }

  /** Loads these packages for each process, as the application is, so that a kill resets them. */
  public Simulation isolate(String... packages) {
    Arrays.stream(packages).map(name -> name + ".").forEach(blueprint.isolated::add);
    return this;
  }

  /** Builds each process anew, and puts no state back. That allows a few seeds a second at most. */
  public Simulation freshContexts() {
    return declare("freshContexts");
  }

  /**
   * Tries the test's saved failures, and then one seed after another.
   *
   * @throws AssertionError with the smallest story that breaks a guarantee, and how to replay it
   * @throws NoVerdictException if the test has a mistake
   */
  public void run() {
    Verdict verdict = judge();
    if (!verdict.passed()) {
      throw new AssertionError("\n" + verdict.report());
    }
    System.out.println(verdict.report());
  }

  /** Returns what the seeds find. It uses no saved failure and no environment variable. */
  public List<Finding> search() {
    declare("search");
    return judge().findings();
  }

  private Verdict judge() {
    if (used) {
      throw new IllegalStateException("a Simulation runs once: make another");
    }
    used = true;
    workloads.forEach(Runnable::run);
    TestRun test = TestRun.of(Site.ofCaller().type());
    declare("test", test.name(variant), SAVED_FOLDER);
    declare("command", test.command().toArray());
    Map<String, String> environment = TestRun.environment();
    environment.forEach((name, value) -> declare("environment", name, value));
    blueprint.logs = environment.containsKey("RMQSIM_LOGS");
    Verdict verdict = Simulator.run(blueprint, test.type());
    if (!verdict.trouble().isEmpty()) {
      throw new NoVerdictException("\n" + verdict.report() + verdict.trouble());
    }
    return verdict;
  }

  void share(Serializable function) {
    blueprint.captured.addAll(Transfer.captured(function));
  }

  private interface Listing<T> {
    List<String> of(T answer);
  }

  private <T> int ask(PerKey<T> function, Listing<T> listing) {
    return ask(
        function,
        (reads, key) -> listing.of(Current.own(function).of(new Truth(reads), key.get(0))));
  }

  private <T> int ask(Overall<T> function, Listing<T> listing) {
    return ask(function, (reads, key) -> listing.of(Current.own(function).of(new Truth(reads))));
  }

  private int ask(Serializable function, Blueprint.Question question) {
    share(function);
    blueprint.questions.add(question);
    return blueprint.questions.size() - 1;
  }

  private static String kindOf(String query) {
    return query.equals(UNCHECKED) ? "unchecked" : "query";
  }

  private Simulation declare(String what, Object... words) {
    return declare(Site.ofCaller(), what, List.of(words));
  }

  private Simulation declare(Site where, String what, List<Object> words) {
    blueprint.declarations.add(
        new Blueprint.Declaration(what, where, words.stream().map(String::valueOf).toList()));
    return this;
  }

  private static String read(String... paths) {
    StringBuilder sql = new StringBuilder();
    for (String path : paths) {
      InputStream resource = Site.ofCaller().type().getClassLoader().getResourceAsStream(path);
      try (InputStream in = resource != null ? resource : Files.newInputStream(Path.of(path))) {
        sql.append(new String(in.readAllBytes(), UTF_8).replaceFirst("^\uFEFF", ""))
            .append("\n;\n");
      } catch (IOException e) {
        throw new IllegalArgumentException(path + " is neither a resource nor a readable file", e);
      }
    }
    return sql.toString();
  }
}
