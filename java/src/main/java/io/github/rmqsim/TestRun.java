package io.github.rmqsim;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** The test method that is running, and what its build tool was told. */
record TestRun(Class<?> type, String method) {
  private static final List<String> VARIABLES =
      List.of("seeds", "depth", "seed", "replay", "out", "logs");

  /** The outermost method on the stack that JUnit would run, or else the caller. */
  static TestRun of(Class<?> caller) {
    return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
        .walk(
            frames ->
                frames
                    .filter(f -> f.getDeclaringClass().getClassLoader() == caller.getClassLoader())
                    .map(f -> new TestRun(f.getDeclaringClass(), f.getMethodName()))
                    .filter(TestRun::isTest)
                    .reduce((inner, outer) -> outer))
        .orElse(new TestRun(caller, "main"));
  }

  private boolean isTest() {
    return Arrays.stream(type.getDeclaredMethods())
        .filter(m -> m.getName().equals(method))
        .map(Method::getAnnotations)
        .flatMap(Arrays::stream)
        .map(Annotation::annotationType)
        .anyMatch(annotation -> annotation.getSimpleName().matches(".*Test(Factory|Template)?"));
  }

  /** With a slash before each part, as the folder of its saved failures has it. */
  String name(String variant) {
    return simpleName() + "/" + method + (variant.isEmpty() ? "" : "/" + variant);
  }

  private String simpleName() {
    return type.getName().substring(type.getName().lastIndexOf('.') + 1);
  }

  /** The command that runs it alone. The word that ends in = takes what is to be replayed. */
  List<String> command() {
    if (System.getProperty("org.gradle.test.worker") != null) {
      return List.of(
          "RMQSIM_REPLAY=",
          "gradle",
          "cleanTest",
          "test",
          "-i",
          "--tests",
          simpleName() + "." + method);
    }
    return List.of("mvn", "test", "-Dtest=" + simpleName() + "#" + method, "-Drmqsim.replay=");
  }

  /** RMQSIM_SEEDS and the like. A system property, such as rmqsim.seeds, wins. */
  static Map<String, String> environment() {
    Map<String, String> values = new LinkedHashMap<>();
    for (String name : VARIABLES) {
      String variable = "RMQSIM_" + name.toUpperCase(Locale.ROOT);
      Optional.ofNullable(System.getProperty("rmqsim." + name, System.getenv(variable)))
          .filter(value -> !value.isEmpty())
          .ifPresent(value -> values.put(variable, value));
    }
    return values;
  }
}
