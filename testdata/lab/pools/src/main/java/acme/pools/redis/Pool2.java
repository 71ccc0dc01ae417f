package acme.pools.redis;

import org.apache.commons.pool2.impl.GenericObjectPoolConfig;

/** The settings of the commons-pool2 pool under each Redis client. The class had no generics before 2.6. */
@SuppressWarnings("rawtypes")
final class Pool2 {
    private Pool2() {}

    static GenericObjectPoolConfig config(int capacity) {
        GenericObjectPoolConfig config = new GenericObjectPoolConfig();
        config.setMaxTotal(capacity);
        config.setJmxEnabled(false);
        return config;
    }
}
