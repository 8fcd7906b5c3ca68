package io.github.rmqsim.runtime;

import io.github.rmqsim.rewrite.InstanceLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Pattern;

/**
 * All processes share the static fields of libraries, and no kill resets them. Most are harmless
 * caches. One that has come to hold the keys of orders is the application's state.
 */
final class LibraryStatics {
  /** Other keys may be among a library's constants by chance. */
  private static final Pattern UNMISTAKABLE =
      Pattern.compile("(?=.*\\p{Alpha})(?=.*\\d).{3,}|\\d{15,}");

  private static final int MOST_KEYS = 40;
  private static final Queue<Class<?>> INITIALIZED = new ConcurrentLinkedQueue<>();

  private LibraryStatics() {}

  static void initialized(Class<?> type) {
    INITIALIZED.add(type);
  }

  /** The libraries will be loaded again. */
  static void forget() {
    INITIALIZED.clear();
  }

  /**
   * A class whose static fields reach one of those keys, other than through a process's objects.
   */
  static Optional<Class<?>> holding(Set<String> keys) {
    List<String> sought =
        keys.stream().filter(UNMISTAKABLE.asMatchPredicate()).limit(MOST_KEYS).toList();
    List<String> texts = new ArrayList<>();
    Snapshot reached =
        new Snapshot(
            object -> {
              if (object instanceof String || object instanceof Long) {
                texts.add(object.toString());
              }
              return object.getClass().getClassLoader() instanceof InstanceLoader;
            });
    for (Class<?> type : INITIALIZED) {
      texts.clear();
      reached.addStatics(type);
      if (texts.stream().anyMatch(text -> sought.stream().anyMatch(key -> hasWord(text, key)))) {
        return Optional.of(type);
      }
    }
    return Optional.empty();
  }

  private static boolean hasWord(String text, String word) {
    return text.contains(word)
        && Pattern.compile("(?<!\\p{Alnum})" + Pattern.quote(word) + "(?!\\p{Alnum})")
            .matcher(text)
            .find();
  }
}
