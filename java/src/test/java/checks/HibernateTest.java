package checks;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.rmqsim.NoVerdictException;
import io.github.rmqsim.Simulation;
import java.time.Duration;
import org.hibernate.SessionFactory;
import org.junit.jupiter.api.Test;
import tickets.Tickets;

class HibernateTest {
  private static Simulation tickets(String cached) {
    Simulation desk = new Simulation().schema("tickets.sql").seeds(2).depth(0).twice();
    desk.service("desk", 1, Tickets.class).property("cached", cached);
    desk.workload(
            "desk",
            SessionFactory.class,
            (sessions, key) -> sessions.inTransaction(s -> s.persist(new Tickets.Ticket())))
        .requests(2)
        .every(Duration.ofSeconds(20))
        .exact();
    return desk.set("faults.random=none", "faults.script=[{do: kill, target: desk, at: 10s}]");
  }

  @Test
  void aKillLosesTheBlockOfIds() {
    tickets("false")
        .invariant("blocks", truth -> truth.count("SELECT MAX(id) - MIN(id) FROM tickets") == 50)
        .run();
  }

  @Test
  void theSecondLevelCacheIsRefused() {
    assertThatThrownBy(tickets("true").invariant("any", truth -> true)::run)
        .isInstanceOf(NoVerdictException.class)
        .hasMessageContaining("Hibernate's second-level cache would outlive a kill");
  }
}
