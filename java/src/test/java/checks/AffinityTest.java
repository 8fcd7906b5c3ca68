package checks;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class AffinityTest {
  /** Such as 3 or 0-7. */
  private static String coresOfThisThread() throws IOException {
    String status = Files.readString(Path.of("/proc/thread-self/status"));
    return status.replaceAll("(?s).*Cpus_allowed_list:\\s*(\\S+).*", "$1");
  }

  @Test
  void theApplicationRunsOnOneCoreAndTheTestKeepsItsOwn() throws IOException {
    String before = coresOfThisThread();
    List<String> seen = new ArrayList<>();
    new Plain((database, key) -> seen.add(coresOfThisThread())).run();
    assertThat(seen).singleElement().asString().containsOnlyDigits();
    assertThat(coresOfThisThread()).isEqualTo(before);
  }
}
