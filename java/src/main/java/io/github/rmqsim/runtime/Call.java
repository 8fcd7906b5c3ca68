package io.github.rmqsim.runtime;

/** Work that a thread has the simulator do. */
public final class Call {
  private final SimThread caller;
  private final Session session;
  private final int id;
  private Reply reply;

  private Call(SimThread caller) {
    this.caller = caller;
    session = caller.process.session;
    id = ++session.callIds;
    session.calls.put(id, this);
  }

  /** Makes a call, and waits for its reply. No interrupt ends the wait, as none ends a socket's. */
  public static Reply make(Report kind, Frames fields) {
    return begin(kind, fields).await();
  }

  /** Makes a call that may get several replies. */
  public static Call begin(Report kind, Frames fields) {
    SimThread self = Current.thread();
    Session session = self.process.session;
    session.scheduler.admit(self);
    Position where = session.locates ? session.sources.ofCall(self) : Position.UNKNOWN;
    Call call = new Call(self);
    session.link.report(kind).number(call.id).number(self.scope).position(where).append(fields);
    session.scheduler.block(self, true);
    return call;
  }

  /** A call that is answered after so many nanoseconds. */
  static Call alarm(SimThread self, long nanos) {
    Call call = new Call(self);
    call.session.link.report(Report.SET_ALARM).number(call.id).number(self.scope).number(nanos);
    return call;
  }

  public Reply await() {
    while (reply == null) {
      session.scheduler.block(caller, false);
    }
    Reply taken = reply;
    reply = null;
    if (taken.status() == Reply.Status.REFUSED) {
      throw Current.refuse(taken.fields().text());
    }
    return taken;
  }

  boolean isAnswered() {
    return reply != null;
  }

  void cancel() {
    if (session.calls.remove(id) != null) {
      session.link.report(Report.CANCEL_ALARM).number(id);
    }
  }

  void answer(Reply given, boolean immediate) {
    if (given.status() != Reply.Status.EXECUTES) {
      session.calls.remove(id);
    }
    if (caller.process.dead) {
      return;
    }
    reply = given;
    if (immediate) {
      session.scheduler.wakeFirst(caller);
    } else {
      caller.process.noteWait(caller);
      session.scheduler.wake(caller);
    }
  }
}
