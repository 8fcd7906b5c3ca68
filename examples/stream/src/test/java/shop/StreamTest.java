package shop;

import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.github.rmqsim.Finding;
import io.github.rmqsim.Simulation;
import java.util.Set;
import org.junit.jupiter.api.Test;
import shop.orders.Checkout;
import shop.orders.OrderApplication;
import shop.shipping.ShippingApplication;

class StreamTest {
  /** A consumer gets no retry from the broker, and a producer no check until it has sent. */
  @Test
  void theBindersDefaultsLoseOrders() {
    Simulation shop = new Simulation().schema("schema.sql");
    shop.service("orders", 2, OrderApplication.class).profiles("orders");
    shop.service("shipping", 1, ShippingApplication.class).profiles("shipping");
    shop.workload("orders", Checkout.class, Checkout::buy);
    shop.owed("cg-ship", "SELECT 1 FROM orders WHERE id = ?");
    shop.effect("cg-ship", "shipment", "SELECT COUNT(*) FROM shipments WHERE order_id = ?");

    assertEquals(
        Set.of("outage-outlasts-retries", "idle-successor"),
        shop.seeds(50).depth(1).search().stream().map(Finding::cause).collect(toSet()));
  }
}
