package io.github.rmqsim.runtime;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.github.rmqsim.rewrite.ClassFile;
import io.github.rmqsim.rewrite.InstanceLoader;
import io.github.rmqsim.rewrite.RewritingLoader;
import java.io.IOException;
import java.lang.StackWalker.StackFrame;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Finds the application's own lines in stacks, and tells the simulator where their files are. */
final class Sources {
  static final StackWalker WALKER =
      StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

  private static final List<String> FOLDERS =
      List.of("src/main/java", "src/test/java", "src/main/kotlin", "src/test/kotlin");

  private final Link link;
  private final Map<String, String> names = new HashMap<>(); // by root and path
  private final Map<String, String> paths = new HashMap<>(); // by name
  private final Map<List<Object>, Position> declarations = new HashMap<>();

  Sources(Link link) {
    this.link = link;
  }

  /** The innermost line that led here. */
  Position here() {
    return innermost().map(this::lineOf).orElse(Position.UNKNOWN);
  }

  /** The same for a thread's call. A proxy that commits does not hide where a listener returned. */
  Position ofCall(SimThread caller) {
    Optional<StackFrame> frame = innermost();
    Position where = frame.map(this::lineOf).orElse(caller.last);
    if (frame.filter(Sources::isOwn).isPresent()) {
      caller.last = where;
    }
    return where;
  }

  private Optional<StackFrame> innermost() {
    return WALKER.walk(frames -> frames.filter(frame -> lineOf(frame).line() > 0).findFirst());
  }

  private static boolean isOwn(StackFrame frame) {
    return InstanceLoader.fileOf(frame.getDeclaringClass()) != null;
  }

  /** What a proxy does around a method, as for Transactional, is at that method's declaration. */
  private Position lineOf(StackFrame frame) {
    Class<?> type = frame.getDeclaringClass();
    if (isOwn(frame)) {
      return at(type, frame.getFileName(), frame.getLineNumber());
    }
    boolean isProxy = type.getName().contains("CGLIB$$");
    return isProxy
        ? declarationOf(type.getSuperclass(), frame.getMethodName(), frame.getDescriptor())
        : Position.UNKNOWN;
  }

  private Position declarationOf(Class<?> type, String method, String descriptor) {
    ClassFile file = InstanceLoader.fileOf(type);
    if (file == null) {
      return Position.UNKNOWN;
    }
    Position found =
        declarations.computeIfAbsent(
            List.of(file.root(), type.getName(), method, descriptor),
            unused ->
                file.startOf(method, descriptor)
                    .map(start -> backTo(method, at(type, start.file(), start.line())))
                    .orElse(Position.UNKNOWN));
    return found.line() > 0 ? found : declarationOf(type.getSuperclass(), method, descriptor);
  }

  /** A class file has only the lines of statements. With no source, the first must do. */
  private Position backTo(String method, Position first) {
    List<String> source;
    try {
      source = Files.readAllLines(Path.of(paths.getOrDefault(first.file(), "")), ISO_8859_1);
    } catch (IOException absent) {
      return first;
    }
    Pattern declares = Pattern.compile("\\s" + Pattern.quote(method) + "\\s*\\(");
    for (int line = Math.min(first.line(), source.size()); line > 0; line--) {
      if (declares.matcher(source.get(line - 1)).find()) {
        return new Position(first.file(), line);
      }
    }
    return first;
  }

  /** The innermost frame that is neither the JDK's nor ours. */
  static Optional<StackFrame> caller() {
    return WALKER.walk(
        frames ->
            frames
                .filter(
                    frame -> frame.getDeclaringClass().getClassLoader() instanceof RewritingLoader)
                .filter(frame -> !frame.getClassName().startsWith("io.github.rmqsim.seams."))
                .findFirst());
  }

  /** The innermost line in a stack that was taken earlier. */
  Position in(StackTraceElement[] stack, InstanceLoader loader) {
    for (StackTraceElement frame : stack) {
      ClassFile file = loader.fileOf(frame.getClassName());
      if (file != null && frame.getLineNumber() > 0) {
        return at(file, frame.getClassName(), frame.getFileName(), frame.getLineNumber());
      }
    }
    return Position.UNKNOWN;
  }

  Position at(Class<?> type, String fileName, int line) {
    ClassFile file = InstanceLoader.fileOf(type);
    return file == null ? Position.UNKNOWN : at(file, type.getName(), fileName, line);
  }

  /** A file goes by its bare name, unless another has taken that. */
  Position at(ClassFile file, String className, String fileName, int line) {
    if (fileName == null) {
      return Position.UNKNOWN;
    }
    String path =
        className.substring(0, className.lastIndexOf('.') + 1).replace('.', '/') + fileName;
    String name = names.get(file.root() + path);
    if (name == null) {
      String found = find(file.root(), path);
      name = paths.containsKey(fileName) ? found : fileName;
      paths.put(name, found);
      names.put(file.root() + path, name);
      link.report(Report.SOURCE_FILE).text(name).text(found);
    }
    return new Position(name, line);
  }

  /** Maven and Gradle keep classes a few folders below the module. */
  private static String find(String root, String path) {
    Path module = Path.of(URI.create(root.replaceAll("^jar:|!/$", "")));
    for (int up = 0; up < 5 && module != null; up++, module = module.getParent()) {
      for (String folder : FOLDERS) {
        Path source = module.resolve(folder).resolve(path);
        if (Files.exists(source)) {
          return Path.of("").toAbsolutePath().relativize(source).toString();
        }
      }
    }
    return path;
  }
}
