package io.github.rmqsim;

import java.util.List;

/**
 * The runs that broke a guarantee in one way.
 *
 * @param kind such as "lost-message"; see docs/reference/violations.md
 * @param where the line at fault, such as "OrderListener.java:42", or empty
 * @param lines that, and up to two other lines that take part
 * @param seed the first that shows it
 */
public record Finding(
    String kind, String cause, String story, String where, List<String> lines, long seed) {}
