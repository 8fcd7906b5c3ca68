package checks;

import static java.time.ZoneOffset.UTC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.core.annotation.AnnotatedElementUtils.findMergedAnnotation;

import io.github.rmqsim.Finding;
import io.github.rmqsim.Simulation;
import java.lang.reflect.Method;
import java.time.Duration;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.scheduling.annotation.Async;
import org.springframework.transaction.annotation.Transactional;
import shop.Chores;
import shop.Errands;
import shop.Keepsakes;
import shop.Orders;
import shop.Shop;

class SpringTest {
  static Simulation shop(int instances, String... profiles) {
    return shop(Orders::place, instances, profiles);
  }

  private static Simulation shop(
      Simulation.Handler<Orders> handler, int instances, String... profiles) {
    Simulation shop = new Simulation().schema("shop.sql");
    shop.service("orders", instances, Shop.OrderApplication.class)
        .profiles(profiles)
        .property("rocketmq.producer.group", "pg-order");
    shop.service("shipping", 1, Shop.ShippingApplication.class);
    shop.workload("orders", Orders.class, handler);
    shop.owed("cg-ship", "SELECT 1 FROM orders WHERE id = ?");
    return shop.effect("cg-ship", "shipment", "SELECT COUNT(*) FROM shipments WHERE order_id = ?");
  }

  @Test
  void fencedListenerLosesNone() {
    shop(2).seeds(200).depth(1).twice().run();
  }

  @Test
  void eachMethodKeepsItsOwnAnnotations() {
    Simulation.Handler<Orders> looksThemUp =
        (orders, key) -> {
          for (String name : List.of("save", "place")) {
            Method method = Orders.class.getMethod(name, String.class);
            assertThat(findMergedAnnotation(method, Transactional.class) != null)
                .isEqualTo(name.equals("save"));
            assertThat(findMergedAnnotation(method, Async.class)).isNull();
          }
          orders.place(key);
        };
    shop(looksThemUp, 1).seeds(5).depth(0).run();
  }

  @Test
  void aKillEmptiesAField() {
    List<Finding> found = shop(1, "memory").seeds(100).depth(1).search();
    assertThat(found)
        .extracting(Finding::where)
        .contains(Lines.holding("shop.MemoryListener", "COMMIT : ROLLBACK;"));
  }

  @Test
  void aTransactionThatAProxyBeginsIsAtItsMethod() {
    List<Finding> found =
        shop((orders, key) -> orders.placeInTransaction(key), 1).seeds(20).depth(0).search();
    assertThat(found)
        .filteredOn(finding -> finding.cause().equals("commit-before-commit"))
        .extracting(Finding::where)
        .containsOnly(Lines.marked(Orders.class, "the listener joins this"));
  }

  @Test
  void aKillResetsWhatOnlyAClientOrSpringHolds() {
    List<String> diary = new ArrayList<>();
    Simulation kept = new Simulation().schema("shop.sql").seeds(2).depth(0).twice();
    kept.service("desk", 1, Keepsakes.class).bean(Keepsakes.Diary.class, () -> diary::add);
    kept.workload("desk", Keepsakes.Desk.class, Keepsakes.Desk::serve)
        .requests(3)
        .every(Duration.ofSeconds(60))
        .exact();
    kept.owed("cg", "SELECT 1 FROM DUAL WHERE ? <> ''");
    kept.effect("cg", "mark", "SELECT COUNT(*) FROM shipped WHERE order_id = ?");
    kept.invariant(
        "remembers-too-much", truth -> diary.get(diary.size() - 1).equals("[1, 1, 1, o-3]"));
    kept.set("faults.random=none", "faults.script=[{do: kill, target: desk, at: 90s}]").run();
    assertThat(diary).containsExactly("[1, 1, 1, o-1]", "[2, 2, 2, o-1]", "[1, 1, 1, o-3]");
  }

  private static List<String> errands(Simulation.Handler<Errands.Desk> handler) {
    List<String> diary = new ArrayList<>();
    Simulation errands = new Simulation().schema("shop.sql").seeds(2).depth(0).twice();
    errands.service("desk", 1, Errands.class).bean(Errands.Diary.class, () -> diary::add);
    errands
        .workload("desk", Errands.Desk.class, handler)
        .requests(2)
        .every(Duration.ofSeconds(60))
        .exact();
    errands.invariant("some-done", truth -> truth.count("SELECT COUNT(*) FROM orders") > 0);
    errands.set("faults.random=none", "faults.script=[{do: kill, target: desk, at: 10s}]").run();
    return diary;
  }

  @Test
  void aKillEmptiesThePoolOfAsyncMethods() {
    assertThat(errands(Errands.Desk::call)).containsExactly("o-1a", "o-2a", "o-2b", "o-2c");
  }

  @Test
  void aKillEmptiesThePoolOfEvents() {
    assertThat(errands(Errands.Desk::publish)).containsExactly("o-1a", "o-2a", "o-2b", "o-2c");
  }

  private static List<String> diary(String... profiles) {
    List<String> diary = new ArrayList<>();
    Simulation chores = new Simulation().schema("shop.sql").seeds(2).depth(0).twice();
    chores
        .service("desk", 1, Chores.class)
        .property("spring.cache.type", "simple")
        .profiles(profiles)
        .bean(
            Chores.Diary.class,
            () -> text -> diary.add(LocalTime.now(UTC).toSecondOfDay() + " " + text));
    chores
        .workload("desk", Chores.Desk.class, Chores.Desk::serve)
        .requests(3)
        .every(Duration.ofSeconds(20))
        .exact();
    chores.invariant("all-served", truth -> truth.count("SELECT COUNT(*) FROM orders") == 3);
    chores.set("faults.random=none", "faults.script=[{do: kill, target: desk, at: 30s}]").run();
    return diary;
  }

  @Test
  void aKillResetsBeansCachesAndSchedulers() {
    assertThat(diary())
        .startsWith(
            "0 ready",
            "2 [o-1] first o-1",
            "15 tick",
            "22 [o-1, o-2] first o-1",
            "31 ready",
            "42 [o-3] first o-3",
            "75 tick");
  }

  @Test
  void initialisationThatReadsTheDatabaseRunsAtEachBoot() {
    assertThat(diary("warm")).contains("0 found []", "31 found [o-1, o-2]");
  }
}
