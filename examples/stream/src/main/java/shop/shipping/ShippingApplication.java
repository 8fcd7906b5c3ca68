package shop.shipping;

import java.util.function.Consumer;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;

@SpringBootApplication
public class ShippingApplication {
  public static void main(String[] args) {
    new SpringApplicationBuilder(ShippingApplication.class).profiles("shipping").run(args);
  }

  @Bean
  Consumer<String> ship(JdbcTemplate jdbc) {
    return orderId -> jdbc.update("INSERT IGNORE INTO shipments VALUES (?)", orderId);
  }
}
