package io.github.rmqsim.rewrite;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.JarURLConnection;
import java.net.URL;
import java.util.Arrays;
import java.util.Optional;
import java.util.jar.Manifest;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.LineNumberNode;

/**
 * Where the test's own class path has a class.
 *
 * @param root the URL of its jar or folder
 */
public record ClassFile(URL url, String root) {
  static String resourceOf(String className) {
    return className.replace('.', '/') + ".class";
  }

  static ClassFile at(URL url, String resource) {
    String text = url.toString();
    int end = text.lastIndexOf("!/") + 2;
    if (end < 2) { // a folder. The URL escapes some characters of the name, but no slash
      end = text.length();
      for (long depth = resource.chars().filter(c -> c == '/').count(); depth >= 0; depth--) {
        end = text.lastIndexOf('/', end - 1);
      }
      end++;
    }
    return new ClassFile(url, text.substring(0, end));
  }

  /** That of a class which some loader has read from the class path. */
  public static ClassFile of(Class<?> type) {
    String resource = resourceOf(type.getName());
    return at(type.getResource("/" + resource), resource);
  }

  boolean inJdk() {
    return root.startsWith("jrt:");
  }

  boolean inFolder() {
    return root.startsWith("file:");
  }

  byte[] read() throws IOException {
    try (InputStream in = url.openStream()) {
      return in.readAllBytes();
    }
  }

  /** Where a method's first statement is. */
  public record Start(String file, int line) {}

  /** Empty if the class does not declare that method, or has no line numbers. */
  public Optional<Start> startOf(String method, String descriptor) {
    ClassNode type = new ClassNode();
    try {
      new ClassReader(read()).accept(type, ClassReader.SKIP_FRAMES);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return type.methods.stream()
        .filter(m -> m.name.equals(method) && m.desc.equals(descriptor))
        .flatMap(m -> Arrays.stream(m.instructions.toArray()))
        .filter(LineNumberNode.class::isInstance)
        .map(number -> new Start(type.sourceFile, ((LineNumberNode) number).line))
        .findFirst();
  }

  /** Null if it has none. */
  Manifest manifest() throws IOException {
    return url.openConnection() instanceof JarURLConnection jar ? jar.getManifest() : null;
  }
}
