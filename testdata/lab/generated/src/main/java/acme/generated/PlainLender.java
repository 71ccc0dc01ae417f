package acme.generated;

import java.time.Duration;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;

/** commons-pool2, with members that connect to nothing. */
final class PlainLender implements Lender {
    private final GenericObjectPool<Parser> pool;

    PlainLender(int capacity, int waitMillis) {
        pool = new GenericObjectPool<>(new Parsers(), config(capacity, waitMillis));
    }

    static <T> GenericObjectPoolConfig<T> config(int capacity, int waitMillis) {
        GenericObjectPoolConfig<T> config = new GenericObjectPoolConfig<>();
        config.setMaxTotal(capacity);
        config.setMaxIdle(capacity);
        config.setMaxWait(Duration.ofMillis(waitMillis));
        config.setBlockWhenExhausted(waitMillis != 0);
        config.setJmxEnabled(false);
        return config;
    }

    @Override
    public Object borrow() throws Exception {
        return pool.borrowObject();
    }

    @Override
    public void giveBack(Object connection) {
        pool.returnObject((Parser) connection);
    }

    private static final class Parser {}

    private static final class Parsers extends BasePooledObjectFactory<Parser> {
        @Override
        public Parser create() {
            return new Parser();
        }

        @Override
        public PooledObject<Parser> wrap(Parser parser) {
            return new DefaultPooledObject<>(parser);
        }
    }
}
