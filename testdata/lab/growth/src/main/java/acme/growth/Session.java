package acme.growth;

/** What the generic pools lend. */
final class Session {}
