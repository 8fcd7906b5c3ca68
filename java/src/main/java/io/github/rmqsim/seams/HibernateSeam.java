package io.github.rmqsim.seams;

import io.github.rmqsim.rewrite.Before;
import io.github.rmqsim.rewrite.Seam;
import io.github.rmqsim.runtime.Current;

/** What Hibernate remembers beyond a session: blocks of ids, and the second-level cache. */
@Seam(stateful = HibernateSeam.IDS + "Pooled")
public final class HibernateSeam {
  static final String IDS = "org.hibernate.id.enhanced.";

  private HibernateSeam() {}

  /** A process that boots has no ids in hand. Only the first call takes the state to put back. */
  @Before(type = IDS + "PooledOptimizer", overloads = true)
  public static void generate(Object self) {
    Current.keep(self, true);
  }

  @Before(type = IDS + "PooledLoOptimizer", method = "generate", overloads = true)
  public static void generateLow(Object self) {
    Current.keep(self, true);
  }

  /** Its providers keep their entries where all processes would share them. */
  @Before(type = "org.hibernate.cache.internal.EnabledCaching", overloads = true)
  public static void prime(Object self) {
    throw Current.refuse(
        "Hibernate's second-level cache would outlive a kill: set hibernate.cache.use_second_level_cache"
            + " and hibernate.cache.use_query_cache to false, as under spring.jpa.properties");
  }
}
