package checks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alibaba.druid.pool.DruidDataSource;
import com.zaxxer.hikari.HikariDataSource;
import io.github.rmqsim.NoVerdictException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.CacheNamespace;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** What lies between the application and MySQL. */
class DataSourceTest {
  private static final String URL = "jdbc:mysql://mysql.invalid/shop";

  private static HikariDataSource hikari(String url) {
    HikariDataSource hikari = new HikariDataSource();
    hikari.setJdbcUrl(url);
    return hikari;
  }

  private static int updateNothing(DataSource database) {
    return new JdbcTemplate(database).update("UPDATE notes SET text = text"); // update
  }

  @Test
  void propertiesBesideTheUrlTakeEffect() {
    List<Integer> counts = new ArrayList<>();
    new Plain(
            (database, key) -> {
              Properties properties = new Properties();
              properties.setProperty("useAffectedRows", "true");
              HikariDataSource hikari = hikari(URL);
              hikari.setDataSourceProperties(properties);
              DruidDataSource druid = new DruidDataSource();
              druid.setUrl(URL);
              druid.setConnectProperties(properties);
              for (DataSource source :
                  List.of(
                      hikari(URL), hikari, druid, new DriverManagerDataSource(URL, properties))) {
                counts.add(updateNothing(source));
              }
            })
        .run();
    assertThat(counts).containsExactly(1, 0, 0, 0);
  }

  @Test
  void theDriverRefusesAWriteOnAReadOnlyConnection() {
    List<String> errors = new ArrayList<>();
    new Plain(
            (database, key) -> {
              try (Connection connection = database.getConnection();
                  PreparedStatement delete = connection.prepareStatement("DELETE FROM notes")) {
                connection.setReadOnly(true);
                delete.executeUpdate();
              } catch (SQLException e) {
                errors.add(e.getMessage());
              }
            })
        .run();
    assertThat(errors).singleElement().asString().startsWith("Connection is read-only");
  }

  @Test
  void aReplicaIsRefused() {
    for (String replica :
        List.of(
            "jdbc:mysql://replica.invalid/shop",
            "jdbc:mysql:replication://mysql.invalid,replica.invalid/shop")) {
      Plain plain =
          new Plain(
              (database, key) -> {
                updateNothing(hikari(URL));
                updateNothing(hikari(replica));
              });
      assertThatThrownBy(plain::run)
          .isInstanceOf(NoVerdictException.class)
          .hasMessageContainingAll(
              Lines.marked(DataSourceTest.class, "update"), "replica", "is not modelled");
    }
  }

  @CacheNamespace
  interface Notes {
    @Select("SELECT COUNT(*) FROM notes WHERE name = 'boot'")
    int boots();
  }

  private static final class Mappers {
    static final SqlSessionFactory SESSIONS = build();

    private static SqlSessionFactory build() {
      Configuration configuration =
          new Configuration(new Environment("test", new JdbcTransactionFactory(), hikari(URL)));
      configuration.addMapper(Notes.class);
      return new SqlSessionFactoryBuilder().build(configuration);
    }
  }

  @Test
  void aKillEmptiesTheSecondLevelCacheOfMyBatis() {
    List<Integer> boots = new ArrayList<>();
    Plain plain =
        new Plain(
            (database, key) -> {
              try (SqlSession session = Mappers.SESSIONS.openSession()) {
                boots.add(session.getMapper(Notes.class).boots());
              }
              Plain.note(database, "boot", "the cache hides this one");
            });
    plain.workload.requests(3).every(Duration.ofMinutes(1)).exact();
    plain.killedAt("70s").run();
    assertThat(boots).containsExactly(1, 1, 4);
  }
}
