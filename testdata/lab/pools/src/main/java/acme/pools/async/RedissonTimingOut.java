package acme.pools.async;

/** Redisson with its default limit on an answer. */
public final class RedissonTimingOut extends RedissonQueue {
    public RedissonTimingOut(String name) throws ReflectiveOperationException {
        super(name, 3000);
    }
}
