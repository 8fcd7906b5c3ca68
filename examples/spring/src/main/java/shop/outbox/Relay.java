package shop.outbox;

import org.springframework.context.annotation.Profile;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** A row stays until the broker has its message. The consumer absorbs the repeats. */
@Profile("!claim-first")
@Component
public class Relay {
  private final Outbox outbox;

  public Relay(Outbox outbox) {
    this.outbox = outbox;
  }

  @Scheduled(fixedDelay = 5000)
  public void relay() {
    for (String orderId : outbox.unsent()) {
      if (outbox.send(orderId)) {
        outbox.remove(orderId);
      }
    }
  }
}
