package io.github.rmqsim.rewrite;

import io.github.rmqsim.runtime.Current;
import java.io.IOException;
import java.net.URI;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.security.SecureClassLoader;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.jar.Attributes;
import java.util.jar.Manifest;

/**
 * Loads classes of the test's class path once more, with hooks. The test's other tests see none.
 */
public abstract class RewritingLoader extends SecureClassLoader {
  private final Map<String, CodeSource> sources = new ConcurrentHashMap<>();

  RewritingLoader(String name, ClassLoader parent) {
    super(name, parent);
    clearAssertionStatus(); // as in production
  }

  /** Whether a new thread of that class waits for its turn as its run method begins. */
  public static boolean gatesRun(Class<?> declaring) {
    return declaring.getClassLoader() instanceof RewritingLoader loader
        && gatesRun(loader instanceof InstanceLoader, declaring.getSuperclass().getName());
  }

  static boolean gatesRun(boolean ofInstance, String superName) {
    return superName.contains("Thread") || (ofInstance && !superName.equals("java/lang/Object"));
  }

  @Override
  protected final Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    synchronized (getClassLoadingLock(name)) {
      Class<?> loaded = findLoadedClass(name);
      return loaded != null ? loaded : load(name);
    }
  }

  abstract Class<?> load(String name) throws ClassNotFoundException;

  final Class<?> define(String name, ClassFile file, Rewriter.Origin origin)
      throws ClassNotFoundException {
    try {
      byte[] code = Rewriter.rewrite(file.read(), origin);
      definePackageOf(name, file);
      return defineClass(name, code, 0, code.length, sourceAt(file.root()));
    } catch (IOException e) {
      throw new ClassNotFoundException(name, e);
    } catch (UnknownVersionError e) {
      throw Current.isSimulated() ? Current.refuse(e.getMessage()) : e;
    }
  }

  private CodeSource sourceAt(String root) throws IOException {
    CodeSource source = sources.get(root);
    if (source == null) {
      URI location = URI.create(root.replaceAll("^jar:|!/$", ""));
      source = new CodeSource(location.toURL(), (CodeSigner[]) null);
      sources.put(root, source);
    }
    return source;
  }

  static String packageOf(String className) {
    return className.substring(0, Math.max(className.lastIndexOf('.'), 0));
  }

  /** Libraries read their own version from their package. */
  private void definePackageOf(String className, ClassFile file) throws IOException {
    String name = packageOf(className);
    if (getDefinedPackage(name) == null) {
      Manifest manifest = file.manifest();
      String version =
          manifest == null
              ? null
              : manifest.getMainAttributes().getValue(Attributes.Name.IMPLEMENTATION_VERSION);
      definePackage(name, null, null, null, null, version, null, null);
    }
  }
}
