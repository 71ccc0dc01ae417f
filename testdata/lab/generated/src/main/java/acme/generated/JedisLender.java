package acme.generated;

import lab.Lab;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.Protocol;

/** Jedis in front of a real Redis. */
final class JedisLender implements Lender {
    private final JedisPool pool;

    JedisLender(int capacity, int waitMillis) {
        int port = Lab.number("redis.port");
        int timeout = Lab.number("read-timeout");
        pool = new JedisPool(PlainLender.<Jedis>config(capacity, waitMillis), Lab.HOST, port, timeout, Lab.PASSWORD);
    }

    @Override
    public Object borrow() {
        return pool.getResource();
    }

    @Override
    public void giveBack(Object connection) {
        ((Jedis) connection).close();
    }

    /** The server has no replica, so it stays silent for the whole time. */
    @Override
    public void query(Object connection, int millis) {
        ((Jedis) connection).sendCommand(Protocol.Command.WAIT, "1", Integer.toString(millis));
    }
}
