package shop.orders;

import org.springframework.cloud.stream.function.StreamBridge;
import org.springframework.messaging.support.MessageBuilder;
import org.springframework.stereotype.Service;

@Service
public class Checkout {
  private final StreamBridge bridge;

  public Checkout(StreamBridge bridge) {
    this.bridge = bridge;
  }

  public void buy(String orderId) {
    bridge.send(
        "orders-out-0", MessageBuilder.withPayload(orderId).setHeader("KEYS", orderId).build());
  }
}
