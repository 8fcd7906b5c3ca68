package shop;

import org.apache.rocketmq.spring.core.RocketMQTemplate;
import org.springframework.boot.CommandLineRunner;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.messaging.support.MessageBuilder;
import org.springframework.transaction.annotation.Transactional;

public class Orders implements CommandLineRunner {
  private final RocketMQTemplate rocketMq;
  private final JdbcTemplate jdbc;

  Orders(RocketMQTemplate rocketMq, JdbcTemplate jdbc) {
    this.rocketMq = rocketMq;
    this.jdbc = jdbc;
  }

  /** The broker sends checks only to a producer that it has heard from. */
  @Override
  public void run(String... arguments) {
    rocketMq.send("boots", MessageBuilder.withPayload("up").setHeader("KEYS", "boot").build());
  }

  public void place(String id) {
    rocketMq.sendMessageInTransaction(
        "orders", MessageBuilder.withPayload(id).setHeader("order", id).build(), null);
  }

  @Transactional
  public void placeInTransaction(String id) { // the listener joins this
    place(id);
  }

  @Transactional
  public void save(String id) {
    jdbc.update("INSERT INTO outcomes VALUES (?, TRUE)", id);
    jdbc.update("INSERT INTO orders VALUES (?)", id);
  }
}
