package acme.sessions;

/** A pooled member that needs no server. */
public final class Session {
    private final byte[] buffer = new byte[32];

    void use() {
        buffer[0]++;
    }
}
