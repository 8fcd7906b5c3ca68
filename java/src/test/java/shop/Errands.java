package shop;

import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.event.EventListener;
import org.springframework.context.event.SimpleApplicationEventMulticaster;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.AsyncConfigurer;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/** An application whose pools are no beans, so that only Spring holds them. */
@SpringBootConfiguration
@EnableAsync
@Import({Errands.Desk.class, Errands.Runner.class})
public class Errands implements AsyncConfigurer {
  public interface Diary extends Consumer<String> {}

  record Errand(String name) {}

  @Override
  public Executor getAsyncExecutor() {
    ThreadPoolTaskExecutor pool = new ThreadPoolTaskExecutor();
    pool.initialize();
    return pool;
  }

  @Bean
  SimpleApplicationEventMulticaster applicationEventMulticaster() {
    Executor pool = Executors.newSingleThreadExecutor();
    SimpleApplicationEventMulticaster multicaster = new SimpleApplicationEventMulticaster();
    multicaster.setTaskExecutor(pool);
    return multicaster;
  }

  public record Desk(Runner runner, ApplicationEventPublisher events) {
    public void call(String key) {
      runner.runLater(new Errand(key + "a"));
      runner.runLater(new Errand(key + "b"));
      runner.runLater(new Errand(key + "c"));
    }

    public void publish(String key) {
      events.publishEvent(new Errand(key + "a"));
      events.publishEvent(new Errand(key + "b"));
      events.publishEvent(new Errand(key + "c"));
    }
  }

  static class Runner {
    private final Diary diary;

    Runner(Diary diary) {
      this.diary = diary;
    }

    @Async
    public void runLater(Errand errand) {
      run(errand);
    }

    @EventListener
    public void run(Errand errand) {
      new JdbcTemplate(new DriverManagerDataSource("jdbc:mysql://db.invalid"))
          .update("INSERT INTO orders VALUES (?)", errand.name);
      diary.accept(errand.name);
      LockSupport.parkNanos(20_000_000_000L);
    }
  }
}
