package io.github.rmqsim.seams;

import io.github.rmqsim.rewrite.Before;
import io.github.rmqsim.rewrite.Replaces;
import io.github.rmqsim.rewrite.Seam;
import io.github.rmqsim.runtime.Action;
import io.github.rmqsim.runtime.Current;
import io.github.rmqsim.runtime.Reflection;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.SpringApplication;
import org.springframework.context.LifecycleProcessor;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.context.support.AbstractApplicationContext;
import org.springframework.context.support.DefaultLifecycleProcessor;

/**
 * Splits the start of Spring Boot in two. Beans are made once. What follows, from the start of
 * lifecycle beans to the runners and the ready event, happens in each life.
 */
@Seam(
    opaque = {
      "com.alibaba.fastjson",
      "com.fasterxml.",
      "com.google.gson.",
      "io.micrometer.",
      "jakarta.",
      "javax.",
      "org.apache.ibatis.",
      "org.aspectj.",
      "org.hibernate.",
      "org.mybatis.",
      SpringSeam.SPRING + "aop.",
      SpringSeam.SPRING + "beans.",
      SpringSeam.SPRING + "boot.",
      SpringSeam.SPRING + "cache.annotation.",
      SpringSeam.SPRING + "cache.interceptor.CacheOperation",
      SpringSeam.SPRING + "cglib.",
      SpringSeam.SPRING + "cloud.",
      SpringSeam.SPRING + "context.",
      SpringSeam.SPRING + "core.",
      SpringSeam.SPRING + "dao.",
      SpringSeam.SPRING + "data.",
      SpringSeam.SPRING + "expression.",
      SpringSeam.SPRING + "format.",
      SpringSeam.SPRING + "http.",
      SpringSeam.SPRING + "jdbc.",
      SpringSeam.SPRING + "messaging.",
      SpringSeam.SPRING + "objenesis.",
      SpringSeam.SPRING + "orm.",
      SpringSeam.SPRING + "transaction.",
      SpringSeam.SPRING + "util.",
      SpringSeam.SPRING + "validation.",
      SpringSeam.SPRING + "web."
    },
    stateful = {
      "com.alibaba.fastjson.JSONArray",
      "com.alibaba.fastjson.JSONObject",
      "com.alibaba.fastjson2.JSONArray",
      "com.alibaba.fastjson2.JSONObject",
      "com.fasterxml.jackson.databind.node.",
      "com.google.gson.Json",
      "com.google.gson.internal.LinkedTreeMap",
      SpringSeam.SPRING + "context.support.DefaultLifecycleProcessor",
      SpringSeam.SPRING + "core.task.",
      SpringSeam.SPRING + "data.map.",
      SpringSeam.SPRING + "util.ConcurrentLruCache",
      SpringSeam.SPRING + "util.Linked",
      SpringSeam.SPRING + "util.MultiValueMapAdapter",
      SpringSeam.SPRING + "util.function."
    },
    isolates = "org.ehcache.")
public final class SpringSeam {
  /** Only its infrastructure is opaque: Integration, Retry and the like have stores. */
  static final String SPRING = "org.springframework.";

  private static final String LISTENERS = "org.springframework.boot.SpringApplicationRunListeners";

  private SpringSeam() {}

  /** It leaves out the clearing of Spring's caches, which only saves memory. */
  @Replaces(when = "isBuilding")
  public static void finishRefresh(AbstractApplicationContext self) {
    Reflection.call(self, "initLifecycleProcessor");
    LifecycleProcessor lifecycle =
        (LifecycleProcessor) Reflection.call(self, "getLifecycleProcessor");
    Current.keep(lifecycle, true);
    StreamSeam.bind(self, "outputBindingLifecycle");
    Current.postpone(starter(lifecycle));
    StreamSeam.bind(self, "inputBindingLifecycle");
    Current.postpone(() -> self.publishEvent(new ContextRefreshedEvent(self)));
  }

  /** To look for the lifecycle beans would be half of each boot. */
  private static Action starter(LifecycleProcessor lifecycle) {
    if (lifecycle.getClass() != DefaultLifecycleProcessor.class) {
      return lifecycle::onRefresh;
    }
    Map<?, ?> beans = (Map<?, ?>) Reflection.call(lifecycle, "getLifecycleBeans");
    return () -> {
      toStart().put(lifecycle, new LinkedHashMap<>(beans));
      lifecycle.onRefresh();
    };
  }

  private static Map<Object, Object> toStart() {
    return Current.local(LifecycleProcessor.class, HashMap::new);
  }

  @Replaces(when = "isStarting")
  public static Object getLifecycleBeans(DefaultLifecycleProcessor self) {
    return toStart().remove(self);
  }

  public static boolean isStarting(DefaultLifecycleProcessor self) {
    return Current.isSimulated() && toStart().containsKey(self);
  }

  /** Before Boot 2.6 these events had no duration, and "ready" was "running". */
  @Replaces(type = LISTENERS, when = "isBuilding", overloads = true)
  public static void started(Object self, Object context) {
    boolean old =
        Arrays.stream(self.getClass().getDeclaredMethods())
            .noneMatch(m -> m.getName().equals("ready"));
    Object[] arguments = old ? new Object[] {context} : new Object[] {context, Duration.ZERO};
    later(self, "started", arguments);
    lastSteps().add(() -> later(self, old ? "running" : "ready", arguments));
  }

  @Replaces(when = "isBuilding")
  public static void callRunners(
      SpringApplication self, Object context, ApplicationArguments arguments) {
    later(self, "callRunners", context, arguments);
    lastSteps().forEach(Runnable::run);
  }

  /** Boot 3 skips this for a context that is not running, so it is postponed with the runners. */
  @Replaces(
      type = LISTENERS,
      method = {"ready", "running"},
      when = "isBuilding",
      overloads = true,
      optional = true)
  public static void ready(Object self, Object context) {}

  private static List<Runnable> lastSteps() {
    return Current.local(SpringSeam.class, ArrayList::new);
  }

  @Replaces(type = "org.springframework.boot.ClearCachesApplicationListener", optional = true)
  public static void onApplicationEvent(Object self, ContextRefreshedEvent event) {}

  @Before(type = "org.springframework.scheduling.support.TaskUtils$LoggingErrorHandler")
  public static void handleError(Object self, Throwable thrown) {
    Current.uncaught(thrown);
  }

  @Before(
      type = "org.springframework.aop.interceptor.AsyncExecutionAspectSupport",
      method = "handleError",
      overloads = true)
  public static void handleAsyncError(Object self, Throwable thrown) {
    Current.uncaught(thrown);
  }

  public static boolean isBuilding(AbstractApplicationContext context) {
    return SpringContainer.isBuilding(context);
  }

  public static boolean isBuilding(Object self, Object context) {
    return SpringContainer.isBuilding(context);
  }

  public static boolean isBuilding(
      SpringApplication self, Object context, ApplicationArguments arguments) {
    return SpringContainer.isBuilding(context);
  }

  private static void later(Object target, String name, Object... arguments) {
    Method method = Reflection.method(target.getClass(), name, arguments.length);
    Current.postpone(() -> Reflection.call(method, target, arguments));
  }
}
