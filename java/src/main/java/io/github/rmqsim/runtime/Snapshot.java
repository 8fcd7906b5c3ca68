package io.github.rmqsim.runtime;

import io.github.rmqsim.rewrite.Hooks;
import io.github.rmqsim.rewrite.InstanceLoader;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.Buffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The fields of all that some objects reach, which can be put back in place. */
final class Snapshot {
  /** Classes of the JDK that never change, or that belong to the JVM and not to a process. */
  private static final List<String> OPAQUE =
      List.of(
          "com.sun.",
          "java.io.",
          "java.lang.",
          "java.math.",
          "java.net.",
          "java.nio.",
          "java.security.",
          "java.text.",
          "java.time.",
          "java.util.Locale",
          "java.util.WeakHashMap",
          "java.util.concurrent.ForkJoinPool",
          "java.util.concurrent.ThreadLocalRandom",
          "java.util.logging.",
          "java.util.regex.",
          "javax.",
          "jdk.",
          "sun.");

  private static final Set<Class<?>> STATEFUL = Set.of(StringBuilder.class, StringBuffer.class);

  /** The fields that can change, and the final ones that lead elsewhere. */
  private record Shape(boolean opaque, List<Field> mutable, List<Field> constant) {}

  private static final ClassValue<Shape> SHAPES =
      new ClassValue<>() {
        @Override
        protected Shape computeValue(Class<?> type) {
          return isOpaque(type) ? new Shape(true, List.of(), List.of()) : shapeOf(type, false);
        }
      };

  @SuppressWarnings("ArrayRecordComponent") // it is never compared, and is read at each boot
  private record Saved(Object object, Field[] fields, Object[] values) {}

  private record SavedArray(Object array, Object copy, int length) {}

  private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Predicate<Object> foreign;
  private final Deque<Object> pending = new ArrayDeque<>();
  private final List<Saved> objects = new ArrayList<>();
  private final List<SavedArray> arrays = new ArrayList<>();

  /** Names something that it has met and cannot put back, or is null. */
  String lacks;

  /** It shows foreign each object that it meets, and leaves alone those that are. */
  Snapshot(Predicate<Object> foreign) {
    this.foreign = foreign;
  }

  boolean has(Object object) {
    return seen.contains(object);
  }

  static boolean stopsAt(Object object) {
    return SHAPES.get(object.getClass()).opaque;
  }

  /** The executors, and the application's own objects, in the fields of an opaque object. */
  static List<Object> stateGivenTo(Object holder) {
    if (holder.getClass().getModule().isNamed()) {
      return List.of();
    }
    Shape shape = shapeOf(holder.getClass(), false);
    return Stream.concat(shape.mutable.stream(), shape.constant.stream())
        .map(field -> Reflection.get(field, holder))
        .filter(value -> value instanceof Executor || (isOwn(value) && !stopsAt(value)))
        .toList();
  }

  private static boolean isOwn(Object value) {
    return value != null && Chance.isOfInstance(value.getClass());
  }

  private static boolean isOpaque(Class<?> type) {
    String name = type.getName();
    if (type.isArray() || STATEFUL.contains(type)) {
      return false;
    }
    if (Thread.class.isAssignableFrom(type)
        || ClassLoader.class.isAssignableFrom(type)
        || ThreadLocal.class.isAssignableFrom(type)
        || Throwable.class.isAssignableFrom(type)
        || java.lang.ref.Reference.class.isAssignableFrom(type)) {
      return true;
    }
    if (type.getClassLoader() == Snapshot.class.getClassLoader()) {
      return true;
    }
    return type.getModule().isNamed()
        ? type.isEnum() || OPAQUE.stream().anyMatch(name::startsWith)
        : Hooks.isOpaque(name);
  }

  private static Shape shapeOf(Class<?> type, boolean statics) {
    Shape shape = new Shape(false, new ArrayList<>(), new ArrayList<>());
    for (Class<?> c = type; c != null && c != Enum.class; c = statics ? null : c.getSuperclass()) {
      for (Field field : declaredFields(c)) {
        if (Modifier.isStatic(field.getModifiers()) != statics) {
          continue;
        }
        if (!Modifier.isFinal(field.getModifiers())) {
          shape.mutable.add(Reflection.open(field));
        } else if (!field.getType().isPrimitive()) {
          shape.constant.add(Reflection.open(field));
        }
      }
    }
    return shape;
  }

  private static Field[] declaredFields(Class<?> type) {
    try {
      return type.getDeclaredFields();
    } catch (LinkageError unusableOptionalLibrary) {
      return new Field[0];
    }
  }

  /** Adds an object, even an opaque one, and what it reaches that has not been added yet. */
  void add(Object root) {
    if (!root.getClass().isArray() && !root.getClass().getModule().isNamed() && seen.add(root)) {
      save(root, shapeOf(root.getClass(), false));
    }
    reach(root);
    drain();
  }

  void addStatics(Class<?> type) {
    save(null, shapeOf(type, true));
    drain();
  }

  private void reach(Object object) {
    if (object instanceof Thread thread && thread.getState() == Thread.State.NEW) {
      lacks = "a thread, which can be started only once";
    }
    if (object != null && !foreign.test(object) && !stopsAt(object) && seen.add(object)) {
      pending.add(object);
    }
  }

  private void drain() {
    for (Object object = pending.poll(); object != null; object = pending.poll()) {
      if (object.getClass().isArray()) {
        saveArray(object);
      } else {
        save(object, SHAPES.get(object.getClass()));
      }
    }
  }

  private void save(Object object, Shape shape) {
    Object[] values = shape.mutable.stream().map(field -> Reflection.get(field, object)).toArray();
    if (values.length > 0) {
      objects.add(new Saved(object, shape.mutable.toArray(Field[]::new), values));
    }
    shape.mutable.forEach(field -> follow(field, object));
    shape.constant.forEach(field -> follow(field, object));
  }

  private void follow(Field field, Object object) {
    Object value = Reflection.get(field, object);
    Class<?> holder = field.getDeclaringClass().getNestHost(); // a lambda's has a name
    Object inner = InstanceLoader.fileOf(holder) == null ? null : unwrap(value);
    if ((inner instanceof Map || inner instanceof Collection || inner instanceof Buffer)
        && stopsAt(inner)) {
      lacks =
          "the %s %s in %s"
              .formatted(inner.getClass().getSimpleName(), field.getName(), holder.getSimpleName());
    }
    reach(value);
  }

  /** Sees through such as Collections.synchronizedMap and newSetFromMap. */
  private static Object unwrap(Object value) {
    if (value == null || !value.getClass().getName().startsWith("java.util.Collections$")) {
      return value;
    }
    Object map = Reflection.read(value, "m");
    return unwrap(map != null ? map : Reflection.read(value, "c"));
  }

  private void saveArray(Object array) {
    int length = Array.getLength(array);
    Object copy = Array.newInstance(array.getClass().getComponentType(), length);
    System.arraycopy(array, 0, copy, 0, length);
    if (length > 0) {
      arrays.add(new SavedArray(array, copy, length));
    }
    if (array instanceof Object[] elements) {
      for (Object element : elements) {
        reach(element);
      }
    }
  }

  /** No thread may be using the objects. */
  void restore() {
    for (Saved saved : objects) {
      for (int i = 0; i < saved.fields.length; i++) {
        Reflection.set(saved.fields[i], saved.object, saved.values[i]);
      }
    }
    for (SavedArray saved : arrays) {
      System.arraycopy(saved.copy, 0, saved.array, 0, saved.length);
    }
  }
}
