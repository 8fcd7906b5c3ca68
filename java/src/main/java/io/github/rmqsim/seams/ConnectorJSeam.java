package io.github.rmqsim.seams;

import com.mysql.cj.jdbc.ClientPreparedStatement;
import com.mysql.cj.jdbc.NonRegisteringDriver;
import io.github.rmqsim.rewrite.Replaces;
import io.github.rmqsim.rewrite.Seam;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Properties;

/** Connector/J runs as it is, on a {@link MySqlSocket}, whatever address it is given. */
@Seam(opaque = {"com.mysql.", "io.github.rmqsim."})
public final class ConnectorJSeam {
  private static final String CLEANER = "com.mysql.cj.jdbc.AbandonedConnectionCleanupThread";
  private static final String CLOSE_OPTION = "com.mysql.cj.jdbc.CloseOption";

  private ConnectorJSeam() {}

  /** For code that has no pool, or one that has no seam. */
  @Replaces(when = "isMySql")
  public static Connection connect(NonRegisteringDriver self, String url, Properties properties)
      throws SQLException {
    return Connections.lease(ConnectorJSeam.class, Connections.Pool.none(url, properties));
  }

  public static boolean isMySql(NonRegisteringDriver self, String url, Properties properties) {
    return url != null && url.startsWith("jdbc:mysql");
  }

  /** It would read through each statement at each execution, though only the flag can forbid it. */
  @Replaces(when = "mayWrite", optional = true)
  public static boolean checkReadOnlySafeStatement(ClientPreparedStatement self) {
    return true;
  }

  public static boolean mayWrite(ClientPreparedStatement self) throws SQLException {
    return !self.getConnection().isReadOnly();
  }

  /** These two would make several streams as each statement is closed. */
  @Replaces(type = CLOSE_OPTION, optional = true)
  public static boolean in(Object self, Object options) {
    return Arrays.asList((Object[]) options).contains(self);
  }

  @Replaces(type = CLOSE_OPTION, optional = true)
  public static boolean notIn(Object self, Object options) {
    return !in(self, options);
  }

  /** Its initializer would start a thread. */
  @Replaces(
      type = CLEANER,
      method = {"<clinit>", "trackConnection"},
      overloads = true)
  public static void cleanNothing() {}
}
