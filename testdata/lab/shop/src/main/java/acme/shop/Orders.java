package acme.shop;

import lab.Lab;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class Orders {
    /** Long enough for every worker to be in its transaction at once. */
    private static final int WORK_MILLIS = 500;

    private final Products products;
    private final Audit audit;

    Orders(Products products, Audit audit) {
        this.products = products;
        this.audit = audit;
    }

    @Transactional
    public void reserve() {
        products.findLockedById(1).stock--;
    }

    @Transactional
    public void checkOut(Runnable pay) {
        products.findById(1L);
        pay.run();
    }

    @Transactional
    public long cancel() {
        products.findById(1L);
        Lab.pause(WORK_MILLIS);
        return Incident.MENDED ? audit.record() : audit.recordApart();
    }

    @Transactional
    public void recommend(Runnable score) {
        products.findById(1L);
        Lab.pause(WORK_MILLIS);
        score.run();
    }
}
