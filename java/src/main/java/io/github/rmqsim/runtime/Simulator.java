package io.github.rmqsim.runtime;

import io.github.rmqsim.rewrite.Agent;
import io.github.rmqsim.rewrite.LibraryLoader;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ForkJoinPool;

/** Starts the simulator that the jar holds, and runs a test on it. One test runs at a time. */
public final class Simulator {
  private static Path executable;
  private static LibraryLoader libraries;

  /** Whether the services of the test that is running may print. */
  private static boolean logs;

  private Simulator() {}

  public static boolean showsLogs() {
    return logs;
  }

  /** The next test loads them again. */
  static void dropLibraries() {
    libraries = null;
  }

  public static synchronized Verdict run(Blueprint blueprint, Class<?> test) {
    PrintStream out = System.out;
    PrintStream err = System.err;
    Process simrun = null;
    try {
      Agent.install();
      ForkJoinPool.getCommonPoolParallelism(); // fixed now, or it might count only a carrier's core
      simrun =
          new ProcessBuilder(executable().toString(), "serve-jvm")
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start();
      if (libraries == null || libraries.getParent() != test.getClassLoader()) {
        LibraryStatics.forget();
        libraries = new LibraryLoader(test.getClassLoader());
      }
      logs = blueprint.logs;
      System.setOut(quiet(out));
      System.setErr(quiet(err));
      Session session = new Session(blueprint, test, libraries, new Link(simrun));
      session.start();
      Verdict verdict = new Watchdog(session).await();
      if (!session.isOver()) { // the threads that hung may hold their monitors
        libraries = null;
      }
      return verdict;
    } catch (IOException | ExecutionException e) {
      libraries = null;
      throw new IllegalStateException("rmqsim itself failed", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      libraries = null;
      throw new IllegalStateException("the test was interrupted", e);
    } finally {
      System.setOut(out);
      System.setErr(err);
      if (simrun != null) {
        simrun.destroy();
      }
    }
  }

  /** Thousands of runs would fill a disk with what they print. */
  private static PrintStream quiet(PrintStream real) {
    return new PrintStream(
        new OutputStream() {
          @Override
          public void write(int b) {
            write(new byte[] {(byte) b}, 0, 1);
          }

          @Override
          public void write(byte[] bytes, int offset, int length) {
            if (logs || !Current.isSimulated()) {
              real.write(bytes, offset, length);
            }
          }
        });
  }

  private static Path executable() throws IOException {
    if (executable != null) {
      return executable;
    }
    String system = System.getProperty("os.name").toLowerCase(Locale.ROOT).replaceAll(" .*", "");
    String architecture = System.getProperty("os.arch");
    String platform =
        system.replace("mac", "darwin")
            + "/"
            + architecture.replace("x86_64", "amd64").replace("aarch64", "arm64");
    String resource = "/io/github/rmqsim/simrun/" + platform.replace('/', '-');
    try (InputStream packed = Simulator.class.getResourceAsStream(resource)) {
      if (packed == null) {
        throw new IllegalStateException(
            "this jar has no simulator for this machine: build it with -Dplatforms=" + platform);
      }
      Path file = Files.createTempFile("simrun", ".exe");
      file.toFile().deleteOnExit();
      try (OutputStream copy = Files.newOutputStream(file)) {
        packed.transferTo(copy);
      }
      file.toFile().setExecutable(true);
      executable = file;
    }
    return executable;
  }
}
