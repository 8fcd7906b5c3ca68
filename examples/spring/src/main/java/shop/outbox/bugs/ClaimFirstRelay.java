package shop.outbox.bugs;

import org.springframework.context.annotation.Profile;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;
import shop.outbox.Outbox;

/** It removes the row first, so that only one instance sends it. If that send fails, none does. */
@Profile("claim-first")
@Component
public class ClaimFirstRelay {
  private final Outbox outbox;

  public ClaimFirstRelay(Outbox outbox) {
    this.outbox = outbox;
  }

  @Scheduled(fixedDelay = 5000)
  public void relay() {
    for (String orderId : outbox.unsent()) {
      if (outbox.remove(orderId)) {
        outbox.send(orderId);
      }
    }
  }
}
