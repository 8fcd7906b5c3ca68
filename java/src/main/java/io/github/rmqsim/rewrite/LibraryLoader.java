package io.github.rmqsim.rewrite;

import io.github.rmqsim.runtime.Reflection;
import java.lang.reflect.Method;
import java.net.URL;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** Has the libraries and their seams. All instances share it, so that each is compiled once. */
public final class LibraryLoader extends RewritingLoader {
  private static final String OUR_ROOT = ClassFile.of(LibraryLoader.class).root();

  private static final Method FIND = Reflection.method(ClassLoader.class, "findResource", 2);
  private static final Set<String> IN_MODULES =
      ModuleLayer.boot().modules().stream()
          .flatMap(module -> module.getPackages().stream())
          .collect(Collectors.toSet());

  private final Map<String, Optional<ClassFile>> files = new ConcurrentHashMap<>();
  private final Set<String> absent = ConcurrentHashMap.newKeySet();

  public LibraryLoader(ClassLoader parent) {
    super("rmqsim-libraries", parent);
  }

  /** Null for a class that no loader of ours defines: the JDK's, our own, or an absent one. */
  ClassFile find(String name) {
    return name.startsWith("java.") ? null : files.computeIfAbsent(name, this::lookUp).orElse(null);
  }

  /** Each build of a context reads the same class files, to look at them without loading them. */
  @Override
  public URL getResource(String name) {
    String className = name.replace(".class", "").replace('/', '.');
    ClassFile file = ClassFile.resourceOf(className).equals(name) ? find(className) : null;
    return file != null ? file.url() : super.getResource(name);
  }

  private Optional<ClassFile> lookUp(String name) {
    String resource = ClassFile.resourceOf(name);
    return Optional.ofNullable(locate(name, resource))
        .map(url -> ClassFile.at(url, resource))
        .filter(file -> !file.inJdk() && (isSeam(name) || !file.root().equals(OUR_ROOT)));
  }

  /** For each resource the JDK would first search all its modules, which doubles the cost. */
  private URL locate(String name, String resource) {
    boolean onlyOnClassPath =
        getParent().getParent() == getPlatformClassLoader()
            && !IN_MODULES.contains(packageOf(name));
    return onlyOnClassPath && Reflection.call(FIND, getParent(), null, resource) instanceof URL url
        ? url
        : getParent().getResource(resource);
  }

  static boolean isSeam(String name) {
    return name.startsWith(Seams.LIBRARY_PACKAGE);
  }

  @Override
  Class<?> load(String name) throws ClassNotFoundException {
    ClassFile file = find(name);
    if (file == null) {
      return loadFromParent(name);
    }
    if (file.inFolder() && !isSeam(name)) {
      throw new ClassNotFoundException(
          name + ": a library that all instances share asked for it. See Simulation.isolate");
    }
    return define(name, file, Rewriter.Origin.LIBRARY);
  }

  /** Frameworks ask for the same absent classes at each boot, and even for each bean. */
  private Class<?> loadFromParent(String name) throws ClassNotFoundException {
    if (absent.contains(name)) {
      throw new ClassNotFoundException(name);
    }
    try {
      return getParent().loadClass(name);
    } catch (ClassNotFoundException e) {
      absent.add(name);
      throw e;
    }
  }
}
