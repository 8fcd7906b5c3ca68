package io.github.rmqsim.rewrite;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AnnotationNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/** What the seams declare. It is read from their bytecode, since their libraries may be absent. */
public final class Hooks {
  private static final String OUR_ANNOTATIONS =
      "L" + Hooks.class.getPackageName().replace('.', '/') + "/";

  static final List<Hook> ALL = new ArrayList<>();
  static final List<String> ISOLATED = new ArrayList<>();
  private static final Map<String, List<Hook>> BY_TARGET = new HashMap<>();

  /** A longer prefix comes before a shorter one. */
  private static final Map<String, Boolean> OPAQUE = new TreeMap<>(Comparator.reverseOrder());

  static {
    Seams.JDK.forEach(name -> read(Seams.JDK_PACKAGE + name));
    Seams.LIBRARIES.forEach(name -> read(Seams.LIBRARY_PACKAGE + name));
  }

  private Hooks() {}

  /** The hooks into the bodies of a class's methods. */
  static List<Hook> into(String internalName) {
    return BY_TARGET.getOrDefault(internalName, List.of());
  }

  /** Whether a snapshot stops at objects of that class. */
  public static boolean isOpaque(String className) {
    for (Map.Entry<String, Boolean> rule : OPAQUE.entrySet()) {
      if (className.startsWith(rule.getKey())) {
        return rule.getValue();
      }
    }
    return false;
  }

  private static void read(String className) {
    ClassNode seam = new ClassNode();
    String resource = "/" + className.replace('.', '/') + ".class";
    try (InputStream in = Hooks.class.getResourceAsStream(resource)) {
      new ClassReader(in).accept(seam, ClassReader.SKIP_CODE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    for (AnnotationNode annotation : ours(seam.invisibleAnnotations)) {
      ISOLATED.addAll(value(annotation, "isolates", List.of()));
      value(annotation, "opaque", List.<String>of()).forEach(prefix -> OPAQUE.put(prefix, true));
      value(annotation, "stateful", List.<String>of()).forEach(prefix -> OPAQUE.put(prefix, false));
    }
    for (MethodNode method : seam.methods) {
      ours(method.invisibleAnnotations).forEach(annotation -> add(seam, method, annotation));
    }
  }

  private static void add(ClassNode seam, MethodNode method, AnnotationNode annotation) {
    String kind = annotation.desc.substring(OUR_ANNOTATIONS.length(), annotation.desc.length() - 1);
    String type = value(annotation, "type", "").replace('.', '/');
    for (String target : value(annotation, "method", List.of(method.name))) {
      Hook hook =
          new Hook(
              Hook.Kind.valueOf(kind.toUpperCase(Locale.ROOT)),
              seam.name,
              method.name,
              method.desc,
              type.isEmpty() ? Type.getArgumentTypes(method.desc)[0].getInternalName() : type,
              target,
              value(annotation, "when", ""),
              value(annotation, "in", "").replace('.', '/'),
              value(annotation, "optional", false),
              value(annotation, "overloads", false),
              value(annotation, "everywhere", false));
      ALL.add(hook);
      if (hook.kind() != Hook.Kind.REDIRECTS) {
        BY_TARGET.computeIfAbsent(hook.targetOwner(), owner -> new ArrayList<>()).add(hook);
      }
    }
  }

  private static List<AnnotationNode> ours(List<AnnotationNode> annotations) {
    return Objects.requireNonNullElse(annotations, List.<AnnotationNode>of()).stream()
        .filter(annotation -> annotation.desc.startsWith(OUR_ANNOTATIONS))
        .toList();
  }

  @SuppressWarnings("unchecked") // the annotation's own declaration gives the type
  private static <T> T value(AnnotationNode annotation, String name, T otherwise) {
    for (int i = 0; annotation.values != null && i < annotation.values.size(); i += 2) {
      if (annotation.values.get(i).equals(name)) {
        return (T) annotation.values.get(i + 1);
      }
    }
    return otherwise;
  }
}
