package io.github.rmqsim.seams;

import io.github.rmqsim.rewrite.Replaces;
import io.github.rmqsim.rewrite.RewritingLoader;
import io.github.rmqsim.runtime.Current;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Member;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;

/**
 * Spring searches for the same annotations in each transaction and each query of a repository. Its
 * answers are kept with the class that they are about.
 */
public final class SpringAnnotationSeam {
  private static final String ANNOTATIONS = SpringSeam.SPRING + "core.annotation.";

  private static final ClassValue<Map<List<Object>, Optional<Annotation>>> ANSWERS =
      new ClassValue<>() {
        @Override
        protected Map<List<Object>, Optional<Annotation>> computeValue(Class<?> type) {
          return new HashMap<>();
        }
      };

  /** Whether Spring itself is being asked. No thread waits in there. */
  private static boolean searching;

  private SpringAnnotationSeam() {}

  @Replaces(type = ANNOTATIONS + "AnnotationUtils", when = "isKept")
  public static Object getAnnotation(AnnotatedElement element, Class<? extends Annotation> type) {
    return answer("get", element, type, () -> AnnotationUtils.getAnnotation(element, type));
  }

  @Replaces(type = ANNOTATIONS + "AnnotatedElementUtils", when = "isKept")
  public static Object findMergedAnnotation(
      AnnotatedElement element, Class<? extends Annotation> type) {
    return answer(
        "find", element, type, () -> AnnotatedElementUtils.findMergedAnnotation(element, type));
  }

  /**
   * Some applications edit annotations while their beans are made. And an answer must not keep a
   * loader alive, as it would with a class of the JDK, or with an annotation of the application.
   */
  public static boolean isKept(AnnotatedElement element, Class<? extends Annotation> type) {
    return Current.isSimulated()
        && !Current.isBuilding()
        && !searching
        && ownerOf(element).getClassLoader() instanceof RewritingLoader
        && type.getClassLoader() == SpringAnnotationSeam.class.getClassLoader();
  }

  private static Class<?> ownerOf(AnnotatedElement element) {
    if (element instanceof Member member) {
      return member.getDeclaringClass();
    }
    return element instanceof Class<?> type ? type : Object.class;
  }

  private static Annotation answer(
      String how, AnnotatedElement element, Class<?> type, Supplier<Annotation> search) {
    return ANSWERS
        .get(ownerOf(element))
        .computeIfAbsent(List.of(how, element, type), unused -> ask(search))
        .orElse(null);
  }

  private static Optional<Annotation> ask(Supplier<Annotation> search) {
    searching = true;
    try {
      return Optional.ofNullable(search.get());
    } finally {
      searching = false;
    }
  }
}
