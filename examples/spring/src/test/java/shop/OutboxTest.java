package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.github.rmqsim.Finding;
import io.github.rmqsim.Simulation;
import java.util.List;
import org.junit.jupiter.api.Test;
import shop.outbox.Outbox;
import shop.outbox.OutboxApplication;
import shop.shipping.ShippingApplication;

class OutboxTest {
  static Simulation shop(String variant) {
    Simulation shop = new Simulation(variant).schema("schema.sql");
    shop.service("orders", 2, OutboxApplication.class).profiles("orders", variant);
    shop.service("shipping", 1, ShippingApplication.class);
    shop.workload("orders", Outbox.class, (outbox, key) -> outbox.buy(key, "kettle"));
    shop.owed("cg-ship", "SELECT 1 FROM orders WHERE id = ?");
    shop.effect("cg-ship", "shipment", "SELECT COUNT(*) FROM shipments WHERE order_id = ?");
    return shop;
  }

  @Test
  void aRelayThatSendsFirstShipsEachOrderOnce() {
    shop("fixed").seeds(100).depth(0).run();
  }

  @Test
  void aRelayThatClaimsFirstLosesOrders() {
    List<Finding> findings = shop("claim-first").search();

    assertEquals(
        List.of("lost-message (outbox-skipped)"),
        findings.stream().map(f -> f.kind() + " (" + f.cause() + ")").toList());
  }
}
