package acme.generated;

/** A pool of any library. */
interface Lender {
    Object borrow() throws Exception;

    void giveBack(Object connection) throws Exception;

    /** Sends a request on the connection that its server answers after this long. */
    default void query(Object connection, int millis) throws Exception {
        throw new UnsupportedOperationException("this pool's members take no slow requests");
    }

    /** A negative wait has no limit, and a wait of 0 fails at once. */
    static Lender open(String library, int capacity, int waitMillis) throws Exception {
        switch (library) {
            case "pool2":
                return new PlainLender(capacity, waitMillis);
            case "jedis":
                return new JedisLender(capacity, waitMillis);
            case "httpclient4":
                return new HttpLender(capacity, waitMillis);
            default:
                return new JdbcLender(library, capacity, waitMillis);
        }
    }
}
