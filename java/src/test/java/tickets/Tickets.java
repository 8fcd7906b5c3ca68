package tickets;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import java.util.Map;
import javax.sql.DataSource;
import org.hibernate.SessionFactory;
import org.hibernate.boot.spi.SessionFactoryOptions;
import org.hibernate.cache.spi.support.RegionFactoryTemplate;
import org.hibernate.cache.spi.support.StorageAccess;
import org.hibernate.cfg.Configuration;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.context.annotation.Bean;

/** Stores tickets with Hibernate, which takes their ids from a table, 50 at a time. */
@SpringBootConfiguration
@ImportAutoConfiguration(DataSourceAutoConfiguration.class)
public class Tickets {
  @Entity(name = "tickets")
  public static class Ticket {
    @Id @GeneratedValue public long id;
  }

  /** The provider of a second-level cache, which is never asked for one. */
  public static class Regions extends RegionFactoryTemplate {
    @Override
    protected void prepareForUse(SessionFactoryOptions options, Map<String, Object> settings) {}

    @Override
    protected void releaseFromUse() {}

    @Override
    protected StorageAccess createQueryResultsRegionStorageAccess(
        String region, SessionFactoryImplementor factory) {
      return null;
    }

    @Override
    protected StorageAccess createTimestampsRegionStorageAccess(
        String region, SessionFactoryImplementor factory) {
      return null;
    }
  }

  @Bean
  SessionFactory sessions(DataSource database, @Value("${cached:false}") boolean cached) {
    Configuration hibernate = new Configuration().addAnnotatedClass(Ticket.class);
    hibernate.getProperties().put("hibernate.connection.datasource", database);
    return hibernate
        .setProperty("hibernate.cache.region.factory_class", Regions.class.getName())
        .setProperty("hibernate.cache.use_second_level_cache", Boolean.toString(cached))
        .buildSessionFactory();
  }
}
