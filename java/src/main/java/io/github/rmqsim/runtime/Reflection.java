package io.github.rmqsim.runtime;

import io.github.rmqsim.rewrite.Agent;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Reaches members that are not public, or whose types differ from one version to the next. */
public final class Reflection {
  private static final ClassValue<Map<String, Optional<Field>>> FIELDS =
      new ClassValue<>() {
        @Override
        protected Map<String, Optional<Field>> computeValue(Class<?> type) {
          return new ConcurrentHashMap<>();
        }
      };

  private Reflection() {}

  public static <T extends AccessibleObject & Member> T open(T member) {
    Agent.open(member.getDeclaringClass());
    member.setAccessible(true);
    return member;
  }

  /** The same public method, whose calls no longer search the stack for who makes them. */
  @SuppressWarnings("deprecation") // its successor makes that search
  public static Method unchecked(Method method) {
    if (!method.isAccessible()) {
      method.setAccessible(true);
    }
    return method;
  }

  /** Null if neither the class nor a superclass has it. */
  public static Field field(Class<?> type, String name) {
    return FIELDS.get(type).computeIfAbsent(name, unused -> find(type, name)).orElse(null);
  }

  private static Optional<Field> find(Class<?> type, String name) {
    for (Class<?> c = type; c != null; c = c.getSuperclass()) {
      try {
        return Optional.of(open(c.getDeclaredField(name)));
      } catch (NoSuchFieldException inherited) {
        // A superclass may have it.
      }
    }
    return Optional.empty();
  }

  /** Null if there is no such field. */
  public static Object read(Object target, String name) {
    Field field = target == null ? null : field(target.getClass(), name);
    return field == null ? null : get(field, target);
  }

  public static Object get(Field field, Object target) {
    try {
      return field.get(target);
    } catch (IllegalAccessException e) {
      throw new LinkageError(field.toString(), e);
    }
  }

  public static void set(Field field, Object target, Object value) {
    try {
      field.set(target, value);
    } catch (IllegalAccessException e) {
      throw new LinkageError(field.toString(), e);
    }
  }

  /** The one method with that name and so many parameters. */
  public static Method method(Class<?> type, String name, int parameters) {
    for (Class<?> c = type; c != null; c = c.getSuperclass()) {
      for (Method method : c.getDeclaredMethods()) {
        if (method.getName().equals(name) && method.getParameterCount() == parameters) {
          return open(method);
        }
      }
    }
    throw new NoSuchMethodError(type.getName() + "." + name);
  }

  /** Throws what the method throws. */
  public static Object call(Method method, Object target, Object... arguments) {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw Reflection.<RuntimeException>rethrow(e.getCause());
    } catch (IllegalAccessException e) {
      throw new LinkageError(method.toString(), e);
    }
  }

  public static Object call(Object target, String name, Object... arguments) {
    return call(method(target.getClass(), name, arguments.length), target, arguments);
  }

  /** The methods of an interface, as one function. */
  public interface Methods {
    Object call(Method method, Object[] arguments) throws Throwable;
  }

  /** Implements an interface. The arguments that the function gets are never null. */
  public static <T> T implement(Class<T> type, Methods methods) {
    return type.cast(
        Proxy.newProxyInstance(
            Current.loader(),
            new Class<?>[] {type},
            (proxy, method, arguments) ->
                switch (method.getDeclaringClass() == Object.class ? method.getName() : "") {
                  case "equals" -> proxy == arguments[0];
                  case "hashCode" -> type.getName().hashCode();
                  case "toString" -> type.getName();
                  default -> methods.call(method, arguments == null ? new Object[0] : arguments);
                }));
  }

  /** Throws a checked exception that the caller does not declare. */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  public static <E extends Throwable> E rethrow(Throwable thrown) throws E {
    throw (E) thrown;
  }
}
