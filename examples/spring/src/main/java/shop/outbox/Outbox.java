package shop.outbox;

import java.util.List;
import org.apache.rocketmq.client.producer.SendStatus;
import org.apache.rocketmq.spring.core.RocketMQTemplate;
import org.apache.rocketmq.spring.support.RocketMQHeaders;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.messaging.Message;
import org.springframework.messaging.support.MessageBuilder;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class Outbox {
  private final JdbcTemplate jdbc;
  private final RocketMQTemplate rocket;

  public Outbox(JdbcTemplate jdbc, RocketMQTemplate rocket) {
    this.jdbc = jdbc;
    this.rocket = rocket;
  }

  @Transactional
  public void buy(String orderId, String item) {
    jdbc.update("INSERT INTO orders VALUES (?, ?)", orderId, item);
    jdbc.update("INSERT INTO outbox (order_id) VALUES (?)", orderId);
  }

  public List<String> unsent() {
    return jdbc.queryForList("SELECT order_id FROM outbox ORDER BY id LIMIT 100", String.class);
  }

  public boolean send(String orderId) {
    Message<String> message =
        MessageBuilder.withPayload(orderId).setHeader(RocketMQHeaders.KEYS, orderId).build();
    return rocket.syncSend("order-created", message).getSendStatus() == SendStatus.SEND_OK;
  }

  public boolean remove(String orderId) {
    return jdbc.update("DELETE FROM outbox WHERE order_id = ?", orderId) == 1;
  }
}
