package dev.stitchjit;

import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;

/**
 * A page of the handles that one thread has made. Sweeping a page closes the handles whose objects
 * have been collected. A Cleaner for each handle would cost several times as much as its op.
 *
 * <p>The thread takes no lock until its page is full. Until then a sweep only reads the page, and
 * the next sweep finds any handle that was missed. Each time a thread fills a page, it sweeps an
 * old page, so that its next ops reuse the freed memory while that is in the processor's cache.
 */
final class Ledger {
  private static final int CAPACITY = 1024;

  // The class's lock guards these.
  private static final List<Ledger> ALL = new ArrayList<>();
  private static final Queue<Ledger> UNSWEPT = new ArrayDeque<>();
  private static long pagesFilled;

  private Handle[] handles = new Handle[CAPACITY];
  private int count;

  /** Null once the page is full. */
  private Thread writer = Thread.currentThread();

  /** Cleared by the first collection after the page was full. */
  private WeakReference<Object> canary;

  private Ledger() {}

  static synchronized Ledger open() {
    Ledger page = new Ledger();
    ALL.add(page);
    return page;
  }

  /** Returns the page for the next handle. */
  Ledger add(Handle handle) {
    handles[count++] = handle;
    return count < CAPACITY || dropClosed() <= CAPACITY / 2 ? this : turn(this);
  }

  private static synchronized Ledger turn(Ledger full) {
    full.writer = null;
    full.canary = new WeakReference<>(new Object());
    UNSWEPT.add(full);
    pagesFilled++;
    if (!UNSWEPT.element().isRipe()) {
      Reclaimer.noteUnswept((long) UNSWEPT.size() * CAPACITY);
    }
    if (UNSWEPT.element().isRipe()) {
      UNSWEPT.remove().sweep();
    }
    return open();
  }

  /** Whether a sweep may free something: a collection has run, or a scope closed the handles. */
  private boolean isRipe() {
    return canary.refersTo(null) || count == 0 || handles[count - 1].isClosed();
  }

  static synchronized long pagesFilled() {
    return pagesFilled;
  }

  /** Closes every handle whose object has been collected. */
  static synchronized void sweepAll() {
    UNSWEPT.removeIf(Ledger::isRipe);
    ALL.removeIf(Ledger::sweep);
  }

  /** Returns whether the page is empty for good, and can be dropped. */
  private boolean sweep() {
    boolean isFinished = writer == null || !writer.isAlive();
    Handle.closeAll(Arrays.asList(handles), handle -> handle != null && handle.refersTo(null));
    if (isFinished && dropClosed() < handles.length / 2) {
      handles = Arrays.copyOf(handles, count);
    }
    return isFinished && count == 0;
  }

  /** Returns how many are left. */
  private int dropClosed() {
    count = 0;
    for (Handle handle : handles) {
      if (handle != null && !handle.isClosed()) {
        handles[count++] = handle;
      }
    }
    Arrays.fill(handles, count, handles.length, null);
    return count;
  }
}
