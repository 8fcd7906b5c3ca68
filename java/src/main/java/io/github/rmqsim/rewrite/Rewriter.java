package io.github.rmqsim.rewrite;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.objectweb.asm.Opcodes.ASM9;
import static org.objectweb.asm.Opcodes.H_INVOKESTATIC;
import static org.objectweb.asm.Opcodes.INVOKESPECIAL;
import static org.objectweb.asm.Opcodes.INVOKESTATIC;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Rewrites one class. Methods that need no change are copied unread, as most classes are
 * libraries'.
 */
final class Rewriter extends ClassVisitor {
  enum Origin {
    JDK,
    LIBRARY,
    /** A class that is loaded for each instance. */
    INSTANCE
  }

  private static final int METHOD_REFERENCE = 10;

  /** In the JDK only the clock is redirected, but for these classes. */
  private static final Set<String> WAITS =
      Set.of("java/util/Timer", "java/util/TimerThread", "java/util/concurrent/TimeUnit");

  private static final String SYSTEM = "java/lang/System";

  private final Origin origin;
  private final String owner;
  private final String superName;
  private final List<Hook> hooks;
  private final Set<Hook> placed = new HashSet<>();
  private final boolean readsAll;
  private String sourceFile;
  private boolean hasInitializer;

  private Rewriter(ClassReader reader, Origin origin) {
    super(ASM9);
    this.origin = origin;
    owner = reader.getClassName();
    superName = String.valueOf(reader.getSuperName());
    hooks = Hooks.into(owner);
    readsAll = origin != Origin.LIBRARY || callsRedirected(reader);
  }

  static byte[] rewrite(byte[] code, Origin origin) {
    ClassReader reader = new ClassReader(code);
    Rewriter rewriter = new Rewriter(reader, origin);
    if (!rewriter.mayChange(code)) {
      return code;
    }
    ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
    rewriter.cv = writer;
    reader.accept(rewriter, ClassReader.EXPAND_FRAMES);
    return writer.toByteArray();
  }

  private boolean mayChange(byte[] code) {
    return readsAll
        || !hooks.isEmpty()
        || RewritingLoader.gatesRun(false, superName)
        || new String(code, ISO_8859_1).contains("<clinit>");
  }

  @Override
  public void visitSource(String source, String debug) {
    sourceFile = source;
    super.visitSource(source, debug);
  }

  @Override
  public MethodVisitor visitMethod(
      int access, String name, String descriptor, String signature, String[] exceptions) {
    boolean initializer = name.equals("<clinit>");
    boolean runsThread =
        name.equals("run")
            && descriptor.equals("()V")
            && RewritingLoader.gatesRun(origin == Origin.INSTANCE, superName);
    List<Hook> own =
        hooks.isEmpty()
            ? hooks
            : hooks.stream().filter(hook -> hook.matches(access, name, descriptor)).toList();
    if (!readsAll && !initializer && !runsThread && own.isEmpty()) {
      return super.visitMethod(access, name, descriptor, signature, exceptions);
    }
    hasInitializer |= initializer;
    placed.addAll(own);
    return new MethodNode(ASM9, access, name, descriptor, signature, exceptions) {
      @Override
      public void visitEnd() {
        if (instructions.size() > 0) {
          change(this, own, runsThread);
        }
        accept(cv);
      }
    };
  }

  private void change(MethodNode method, List<Hook> own, boolean runsThread) {
    Code code = new Code(owner, method);
    if (origin == Origin.INSTANCE) {
      new InstanceCode(code, sourceFile).rewrite();
    } else if (origin == Origin.LIBRARY && method.name.equals("<clinit>")) {
      method.instructions.insert(Code.intercept("initializingLibrary", "()V"));
      if (!Hooks.isOpaque(owner.replace('/', '.'))) {
        code.beforeEachReturn(() -> Code.list(Code.intercept("initializedLibrary", "()V")));
      }
    }
    for (AbstractInsnNode instruction : method.instructions) {
      redirect(instruction);
    }
    own.forEach(code::add);
    if (runsThread && origin != Origin.JDK) {
      method.instructions.insert(Code.intercept("threadRuns", "()V"));
    }
  }

  @Override
  public void visitEnd() {
    for (Hook hook : hooks) {
      if (!hook.optional() && !placed.contains(hook)) {
        throw new UnknownVersionError(owner.replace('/', '.') + "." + hook.targetName());
      }
    }
    if (origin == Origin.INSTANCE && !hasInitializer) {
      InstanceCode.emptyInitializer().accept(this);
    }
    super.visitEnd();
  }

  private void redirect(AbstractInsnNode instruction) {
    if (instruction instanceof MethodInsnNode call && call.getOpcode() != INVOKESPECIAL) {
      Hook hook = redirection(call.owner, call.name, call.desc);
      if (hook != null) {
        call.setOpcode(INVOKESTATIC);
        call.owner = Bridge.NAME;
        call.name = Bridge.nameOf(hook, hook.name());
        call.desc = hook.descriptor();
        call.itf = false;
      }
    } else if (instruction instanceof InvokeDynamicInsnNode lambda
        && lambda.bsm.getName().equals("metafactory")
        && lambda.bsmArgs[1] instanceof Handle method
        && method.getTag() == H_INVOKESTATIC) {
      Hook hook = redirection(method.getOwner(), method.getName(), method.getDesc());
      if (hook != null) {
        String name = Bridge.nameOf(hook, hook.name());
        lambda.bsmArgs[1] = new Handle(H_INVOKESTATIC, Bridge.NAME, name, hook.descriptor(), false);
      }
    }
  }

  private Hook redirection(String callee, String name, String descriptor) {
    Hook hook = Bridge.REDIRECTS.get(name + descriptor);
    if (hook == null || (!hook.in().isEmpty() && !hook.in().equals(owner))) {
      return null;
    }
    String target = hook.targetOwner();
    if (origin == Origin.JDK
        && hook.in().isEmpty()
        && !target.equals(SYSTEM)
        && !WAITS.contains(owner)) {
      return null;
    }
    boolean inherited =
        target.equals("java/lang/Object") || (callee.equals(owner) && superName.equals(target));
    return callee.equals(target) || inherited ? hook : null;
  }

  private boolean callsRedirected(ClassReader reader) {
    char[] buffer = new char[reader.getMaxStringLength()];
    for (int i = 1; i < reader.getItemCount(); i++) {
      int item = reader.getItem(i);
      if (item > 0 && reader.readByte(item - 1) == METHOD_REFERENCE) {
        String callee = reader.readClass(item, buffer);
        if (callee.startsWith("java/lang/") || callee.equals(owner)) {
          int method = reader.getItem(reader.readUnsignedShort(item + 2));
          String name = reader.readUTF8(method, buffer);
          if (redirection(callee, name, reader.readUTF8(method + 2, buffer)) != null) {
            return true;
          }
        }
      }
    }
    return false;
  }
}
