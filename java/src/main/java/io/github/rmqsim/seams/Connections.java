package io.github.rmqsim.seams;

import com.mysql.cj.conf.ConnectionUrl;
import com.mysql.cj.conf.HostInfo;
import com.mysql.cj.jdbc.ConnectionImpl;
import io.github.rmqsim.runtime.Call;
import io.github.rmqsim.runtime.Current;
import io.github.rmqsim.runtime.Frames;
import io.github.rmqsim.runtime.Reflection;
import io.github.rmqsim.runtime.Report;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;

/**
 * The connections that one life of a process has leased. Each is a real one of Connector/J. Making
 * one is slow, so they outlive processes and runs, and are handed out as new. The simulator keeps
 * the limit of each pool.
 */
final class Connections {
  /**
   * What a pool does to its connections.
   *
   * @param properties what it gives the driver besides the URL
   * @param limit how many it has, or 0 for no limit
   * @param timeoutMillis how long a thread waits for one, or 0 for ever
   * @param isolation a constant of {@link Connection}, or -1 for the server's default
   * @param initSql what each runs first, or null
   */
  record Pool(
      String url,
      Map<String, String> properties,
      int limit,
      long timeoutMillis,
      boolean autoCommit,
      int isolation,
      boolean readOnly,
      String initSql) {
    static Pool none(String url, Properties properties) {
      return new Pool(url, heeded(properties), 0, 0, true, -1, false, null);
    }

    /** Equal for pools whose connections are alike. A record's own methods are far slower. */
    List<Object> kindIn(String service) {
      return Arrays.asList(service, url, properties, autoCommit, isolation, readOnly, initSql);
    }
  }

  /** The address of a data source that the test is given, which is that of any other. */
  static final String OWN_HOST = "rmqsim.invalid";

  /** The properties of a URL that change what statements do. The rest are about the network. */
  private static final List<String> HEEDED =
      List.of(
          "allowMultiQueries",
          "continueBatchOnError",
          "noDatetimeStringSync",
          "rewriteBatchedStatements",
          "sessionVariables",
          "tinyInt1isBit",
          "transformedBitIsBoolean",
          "useAffectedRows",
          "useOldAliasMetadataBehavior",
          "yearIsDateType",
          "zeroDateTimeBehavior");

  private static final Map<String, String> FORCED =
      Map.ofEntries(
          Map.entry("socketFactory", MySqlSocket.Factory.class.getName()),
          Map.entry("sslMode", "DISABLED"),
          Map.entry("characterEncoding", "UTF-8"),
          Map.entry("connectionTimeZone", "UTC"),
          Map.entry("useServerPrepStmts", "true"),
          Map.entry("cachePrepStmts", "true"),
          Map.entry("prepStmtCacheSize", "500"),
          Map.entry("prepStmtCacheSqlLimit", "8192"),
          Map.entry("useLocalSessionState", "true"),
          Map.entry("useReadAheadInput", "false"),
          Map.entry("maintainTimeStats", "false"),
          Map.entry("enableQueryTimeouts", "false"),
          Map.entry("openTelemetry", "DISABLED"));

  /** A connection, and the state that it is handed out in. */
  private record Physical(Connection jdbc, MySqlSocket socket, int isolation, String catalog) {}

  /** How many hold or want a pool's connections. Below its limit, no answer need be waited for. */
  private static final class Demand {
    private final int pool = Current.newId();
    private int count;

    boolean acquire(int lease, Pool settings) {
      Frames frame = new Frames().number(lease).number(pool).number(settings.limit);
      if (++count <= settings.limit || settings.limit == 0) {
        Current.tellInScope(Report.TAKE_CONNECTION, frame);
      } else if (!Call.make(
              Report.ACQUIRE_CONNECTION, frame.number(settings.timeoutMillis * 1_000_000))
          .ok()) {
        count--;
        return false;
      }
      return true;
    }
  }

  private final IdentityHashMap<Object, Demand> pools = new IdentityHashMap<>();
  private final Set<Lease> leased = new LinkedHashSet<>();

  private Connections() {
    Current.onDeath(
        Report.CLOSE_CONNECTION,
        () -> leased.stream().map(lease -> new Frames().number(lease.physical.socket.id)).toList());
    if (Current.isBuilding()) {
      Current.postpone(() -> current().checkNoneIsKept());
    }
  }

  private static Connections current() {
    return Current.local(Connections.class, Connections::new);
  }

  private void checkNoneIsKept() {
    if (!leased.isEmpty() && !Current.isDead()) {
      Current.spoil("keeps a connection open");
    }
  }

  /** Waits for a place in the pool that owner stands for. Returns null if the wait times out. */
  static Connection lease(Object owner, Pool pool) throws SQLException {
    Connections all = current();
    Demand demand = all.pools.computeIfAbsent(owner, unused -> new Demand());
    int id = Current.newId();
    if (!demand.acquire(id, pool)) {
      return null;
    }
    Deque<Physical> spare = Current.shared(pool.kindIn(Current.service()), ArrayDeque::new);
    Lease lease =
        all.new Lease(id, demand, pool, spare, spare.isEmpty() ? connect(pool) : spare.pop());
    all.leased.add(lease);
    return (Connection)
        Proxy.newProxyInstance(
            Connections.class.getClassLoader(), new Class<?>[] {Connection.class}, lease);
  }

  static Map<String, String> heeded(Properties given) {
    Map<String, String> heeded = new HashMap<>();
    if (given != null && !given.isEmpty()) {
      for (String name : HEEDED) {
        Object value = given.getOrDefault(name, given.getProperty(name));
        if (value != null) {
          heeded.put(name, value.toString());
        }
      }
    }
    return heeded;
  }

  /** A replica that never lags, or two databases taken for one, would hide bugs. */
  private static void checkIsOneDatabase(ConnectionUrl url) {
    HostInfo host = url.getMainHost();
    if (url.getType() == ConnectionUrl.Type.REPLICATION_CONNECTION) {
      throw Current.refuse(
          "a jdbc:mysql:replication URL is not modelled: give the test a plain one");
    } else if (host.getHost().equals(OWN_HOST)) {
      return;
    }
    String address = host.getHostPortPair().toLowerCase(Locale.ROOT) + "/" + url.getDatabase();
    String first = Current.shared(List.of(Current.service(), HostInfo.class), () -> address);
    if (!first.equals(address)) {
      throw Current.refuse(
          ("a replica or a second database is not modelled, and %s connects to both %s and %s:"
                  + " to test it as if they were one, give both the same URL")
              .formatted(Current.service(), first, address));
    }
  }

  private static Physical connect(Pool pool) throws SQLException {
    if (pool.url == null || !pool.url.startsWith("jdbc:mysql:")) {
      throw Current.refuse(
          "only MySQL through Connector/J is modelled, and this data source's URL is not jdbc:mysql");
    }
    Properties given = new Properties();
    given.putAll(pool.properties);
    ConnectionUrl url = ConnectionUrl.getConnectionUrlInstance(pool.url, given);
    checkIsOneDatabase(url);
    Map<String, String> properties = new HashMap<>(url.getMainHost().getHostProperties());
    properties.keySet().retainAll(HEEDED);
    properties.putAll(FORCED);
    properties.put("dbname", url.getDatabase());
    Connection jdbc =
        ConnectionImpl.getInstance(new HostInfo(url, "localhost", 3306, "root", "", properties));
    MySqlSocket socket = MySqlSocket.latest;
    if (pool.initSql != null) {
      try (Statement statement = jdbc.createStatement()) {
        statement.execute(pool.initSql);
      }
    }
    if (pool.isolation >= 0) {
      jdbc.setTransactionIsolation(pool.isolation);
    }
    jdbc.setReadOnly(pool.readOnly);
    jdbc.setAutoCommit(pool.autoCommit);
    socket.setUp();
    return new Physical(jdbc, socket, jdbc.getTransactionIsolation(), jdbc.getCatalog());
  }

  /** What the application holds. As with any pool, closing it rolls back and resets. */
  private final class Lease implements InvocationHandler {
    private final int id;
    private final Demand demand;
    private final Pool pool;
    private final Deque<Physical> spare;
    private final Physical physical;
    private final List<Statement> statements = new ArrayList<>();

    Lease(int id, Demand demand, Pool pool, Deque<Physical> spare, Physical physical) {
      this.id = id;
      this.demand = demand;
      this.pool = pool;
      this.spare = spare;
      this.physical = physical;
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws SQLException {
      boolean open = leased.contains(this);
      return switch (method.getName()) {
        case "equals" -> proxy == arguments[0];
        case "hashCode" -> 0;
        case "toString" -> "a connection to the simulated MySQL";
        case "isClosed" -> !open || physical.jdbc.isClosed();
        case "close", "abort" -> {
          if (open && !Current.isDead()) {
            close();
          }
          yield null;
        }
        default -> {
          Current.proceed();
          if (!open) {
            throw new SQLException("Connection is closed", "08003");
          }
          Object result = Reflection.call(Reflection.unchecked(method), physical.jdbc, arguments);
          if (result instanceof Statement statement) {
            statements.add(statement);
          }
          yield result;
        }
      };
    }

    private void close() {
      boolean reusable = reset();
      Current.proceed();
      leased.remove(this);
      demand.count--;
      Current.tell(Report.RELEASE_CONNECTION, new Frames().number(id).number(physical.socket.id));
      if (reusable) {
        spare.push(physical);
      } else {
        Current.tell(Report.CLOSE_CONNECTION, new Frames().number(physical.socket.id));
      }
    }

    private boolean reset() {
      Connection jdbc = physical.jdbc;
      try {
        for (Statement statement : statements) {
          statement.close();
        }
        if (!jdbc.getAutoCommit()) {
          jdbc.rollback();
        }
        jdbc.setAutoCommit(pool.autoCommit);
        jdbc.setReadOnly(pool.readOnly);
        jdbc.setTransactionIsolation(physical.isolation);
        return !physical.socket.isClosed() && physical.catalog.equals(jdbc.getCatalog());
      } catch (SQLException broken) {
        return false;
      }
    }
  }
}
