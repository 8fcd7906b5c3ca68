package shop;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.aopalliance.intercept.MethodInterceptor;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyStatus;
import org.apache.rocketmq.client.consumer.listener.MessageListenerConcurrently;
import org.apache.rocketmq.client.exception.MQClientException;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.common.message.Message;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;
import org.springframework.data.map.MapKeyValueAdapter;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** An application that keeps orders where no field of a bean leads to them directly. */
@SpringBootConfiguration
@EnableCaching
@Import({Keepsakes.Desk.class, Keepsakes.Memo.class})
public class Keepsakes implements CachingConfigurer {
  public interface Diary extends Consumer<String> {}

  /** It is no bean. */
  @Override
  public CacheManager cacheManager() {
    return new ConcurrentMapCacheManager();
  }

  /** Only Spring's advisor has the interceptor. */
  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static Advisor counter() {
    Set<Object> seen = new HashSet<>();
    MethodInterceptor counts =
        call -> {
          seen.add(call.getArguments()[0]);
          return seen.size();
        };
    NameMatchMethodPointcutAdvisor advisor = new NameMatchMethodPointcutAdvisor(counts);
    advisor.setMappedName("distinctKeys");
    return advisor;
  }

  static class Memo {
    public int distinctKeys(String key) {
      return 0;
    }

    @Cacheable(cacheNames = "first", key = "'only'")
    public String first(String key) {
      return key;
    }
  }

  public static class Desk {
    private final DefaultMQProducer producer = new DefaultMQProducer("pg");

    Desk(Memo memo, Diary diary) throws MQClientException {
      JdbcTemplate jdbc = new JdbcTemplate(new DriverManagerDataSource("jdbc:mysql://db.invalid"));
      MapKeyValueAdapter store = new MapKeyValueAdapter();
      Set<String> seen = new HashSet<>();
      MessageListenerConcurrently listener =
          (batch, context) -> {
            String key = batch.get(0).getKeys();
            jdbc.update("INSERT IGNORE INTO shipped VALUES (?)", key);
            seen.add(key);
            store.put(key, key, "orders");
            diary.accept(
                List.of(seen.size(), store.count("orders"), memo.distinctKeys(key), memo.first(key))
                    .toString());
            return ConsumeConcurrentlyStatus.CONSUME_SUCCESS;
          };
      DefaultMQPushConsumer consumer = new DefaultMQPushConsumer("cg");
      consumer.subscribe("orders", "*");
      consumer.registerMessageListener(listener);
      consumer.start();
      producer.start();
    }

    public void serve(String key) throws Exception {
      producer.send(new Message("orders", "", key, new byte[1]));
    }
  }
}
